import pytest

from ilp.revision.bias.edits import declared_for, statement, with_statement
from prolog import SortalError

BIAS = """\
% Mine.
cost delete = 2.5.
clause 1 in p/1 : 0.3 { delete;  % Rarely.
                        nop }.  % Stays.
literal : 0.8.
clause  1  in  p/1 : 1.
"""


def test_a_statement_takes_the_place_of_those_with_its_selector():
    new = statement("clause 1 in p/1", 0.25, [("climb(1)", "O != empty"), ("I", "")])
    edited = with_statement(BIAS, "clause 1 in p/1", new)
    assert edited == f"% Mine.\ncost delete = 2.5.\n{new}  % Stays.\nliteral : 0.8.\n"
    cluster = declared_for(edited, "clause 1 in p/1")
    assert (cluster.confidence, [str(r.operator) for r in cluster.rows]) == (
        0.25,
        ["climb(1)", "I"],
    )


def test_a_new_statement_goes_last_and_can_be_taken_out_again():
    for text in "", BIAS, "% No line end":
        added = with_statement(text, "leaf", statement("leaf", None, None))
        assert added.splitlines() == [*text.splitlines(), "leaf : I."]
        assert with_statement(added, "leaf", "").splitlines() == text.splitlines()


@pytest.mark.parametrize("row", [("delet", ""), ("delete", "N ="), ("nop }. leaf : 1 { nop", "")])
def test_a_bad_row_is_refused(row):
    with pytest.raises(SortalError):
        statement("leaf", 0, [row])
