"""The Rules page: an editor that scores rules as they are typed, beside the learners."""
