"""What several learners use: background knowledge, token windows, and writing a Prolog model."""
