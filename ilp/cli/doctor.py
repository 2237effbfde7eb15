"""`sortal doctor`."""


def doctor() -> None:
    """Check the installation."""
    from case_frames.installation import check_installation

    for check in check_installation():
        print(check.part, check.found)
