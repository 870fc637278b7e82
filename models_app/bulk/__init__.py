"""What notes and chats share for bulk work: running an import, reading zips, and giving way to answers."""
