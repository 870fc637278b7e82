"""Separates reasoning that a model wrote in `<think>` tags at the start of its answer."""

OPEN, CLOSE = "<think>", "</think>"
MAX_LEADING_SPACE = 64


class ThinkSplitter:
    def __init__(self) -> None:
        self.place = "before"  # then "inside", "after" and "answer"
        self.held = ""

    def feed(self, text: str) -> tuple[str, str]:
        """More reasoning and more answer. What may yet turn out to be a tag is held back."""
        if self.place == "answer":
            return "", text
        text, self.held, reasoning = self.held + text, "", ""
        if self.place == "before":
            start = text[:MAX_LEADING_SPACE].lstrip() + text[MAX_LEADING_SPACE:]
            if start.startswith(OPEN):
                self.place, text = "inside", start.removeprefix(OPEN)
            elif OPEN.startswith(start):
                self.held, text = text, ""
            else:
                self.place = "answer"
        if self.place == "inside":
            reasoning, closed, text = text.partition(CLOSE)
            if closed:
                self.place = "after"
            elif (cut := reasoning.rfind("<")) >= 0 and CLOSE.startswith(reasoning[cut:]):
                reasoning, self.held = reasoning[:cut], reasoning[cut:]
        if self.place == "after" and (text := text.lstrip()):
            self.place = "answer"
        return reasoning, text

    def close(self) -> tuple[str, str]:
        held, self.held = self.held, ""
        return (held, "") if self.place == "inside" else ("", held)
