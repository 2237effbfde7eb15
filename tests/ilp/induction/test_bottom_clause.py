import pytest

from ilp import bottom_clause, subsumes
from prolog import SortalError

SORTS = "dog, cat < mammal. mammal, bird < animal. rex : dog. tom : cat. tweety : bird."


def test_the_bottom_clause_grows_with_depth(task):
    background = ":- modeh(1, t(+animal)).\n:- modeb(*, chases(+animal, -animal)).\n"
    pets = task(background + "chases(rex, tom). chases(tom, tweety).", ["t(rex)"], sorts=SORTS)
    near = "t(A) :- chases(A, B), isa(A, dog), isa(B, cat)"
    assert subsumes(near, bottom_clause(pets, "t(rex)", 1))
    assert subsumes(bottom_clause(pets, "t(rex)", 1), near)
    assert subsumes(near + ", chases(B, C), isa(C, bird)", bottom_clause(pets, "t(rex)", 2))
    with pytest.raises(SortalError, match="no head mode"):
        bottom_clause(pets, "u(rex)")
