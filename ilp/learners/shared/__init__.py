"""What several learners use: background knowledge, token windows and model drafts."""
