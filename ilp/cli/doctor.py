"""`sortal doctor`."""

from prolog.errors import SortalError


def doctor() -> None:
    """Check SWI-Prolog, the language model, WordNet and the cache, and name any remedy."""
    from ilp.installation import checks

    results = checks()
    width = max(len(check.part) for check in results)
    for check in results:
        print(f"{'ok' if check.ok else 'FAILED':8}{check.part:{width}}  {check.found}")
        if not check.ok:
            print(f"{'':{8 + width}}  {check.remedy}")
    if failed := [check.part for check in results if not check.ok]:
        raise SortalError(f"not working: {', '.join(failed)}")
