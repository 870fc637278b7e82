"""`capsite acp`: the gate between an editor and an ACP agent. It imports no Django."""
