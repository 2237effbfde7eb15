"""What several learners use: background knowledge, token windows, elements, and writing a model."""
