:- module(sortal_sort_relations, [disjoint/2, least_common/3, greatest_common/3]).
:- set_module(base(system)).

/** <module> Relations between sorts, which the hierarchy in sort_relations.py decides */

%!  disjoint(?A, ?B) is nondet.

disjoint(A, B) :-
    (   nonvar(A), nonvar(B)
    ->  answer(disjoint, [A, B], _)
    ;   nonvar(B)
    ->  answer(disjoint_from, [B], A)
    ;   ( var(A) -> answer(disjoint_from_any, [], A) ; true ),
        answer(disjoint_from, [A], B)
    ).

%!  least_common(+A, +B, ?Sort) is nondet.
%!  greatest_common(+A, +B, ?Sort) is nondet.

least_common(A, B, Sort) :-
    common(least_common, A, B, Sort).

greatest_common(A, B, Sort) :-
    common(greatest_common, A, B, Sort).

common(Name, A, B, Sort) :-
    (   nonvar(A), nonvar(B)
    ->  answer(Name, [A, B], Sort)
    ;   format(atom(Message), 'the first two arguments of ~w/3 must be given', [Name]),
        sortal_wire:refuse(Message)
    ).

answer(Name, Sorts, Answer) :-
    forall('$member'(Sort, Sorts), atom(Sort)),
    sortal_running:ask(sorts(Name, Sorts), Answers),
    '$member'(Answer, Answers).
