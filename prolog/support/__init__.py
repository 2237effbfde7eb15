"""What every package needs and is not about Prolog: files, outputs, digests and extras."""
