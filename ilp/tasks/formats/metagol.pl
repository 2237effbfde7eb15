:- module(sortal_metagol, [learned/1, lesson/3, entry/2, wrong_outputs/3]).
:- set_module(base(system)).

/** <module> Loading a Metagol task without Metagol

Its declarations are noted as in source.pl, and a call of learn/2 records its examples.
*/

:- dynamic lesson/3.
:- multifile sortal_source:dialect/2.

sortal_source:dialect(Term, Expansion) :-
    expansion(Term, Expansion).

expansion((:- Directive), (:- Plain)) :-
    without_timing(Directive, Plain),
    Plain \== Directive,
    !,
    ( Plain == true -> sortal_source:replace(text(true)) ; true ).
expansion((Head :- Body), (Head :- Plain)) :-
    atom(Head),
    !,
    without_timing(Body, Plain).
expansion((:- Directive), []) :-
    !,
    nonvar(Directive),
    (   loads_metagol(Directive)
    ->  true
    ;   Directive =.. [initialization, Goal|_],
        without_timing(Goal, Plain),
        sortal_source:note(initialization(Plain))
    ),
    sortal_source:replace(text(true)).
expansion(Clause, []) :-
    ( Clause = (Head :- Body) -> true ; Head = Clause, Body = true ),
    nonvar(Head),
    declaration(Head, Action),
    sortal_source:note((Head :- Body)),
    Action == remove,
    sortal_source:replace(text(true)).

loads_metagol(Directive) :-
    sortal_source:loads(Directive, [Spec], _),
    format(atom(Name), '~w', [Spec]),
    file_base_name(Name, Base),
    memberchk(Base, [metagol, 'metagol.pl', 'library(metagol)']).

declaration(metarule(_, _), remove).
declaration(metarule(_, _, _), remove).
declaration(metarule(_, _, _, _), remove).
declaration(Module:_, remove) :- Module == metagol.
declaration(ibk(_, _), keep).
declaration(interpreted(_), keep).
declaration(head_pred(_), keep).
declaration(body_pred(_), keep).
declaration(prim(_), keep).

% A script that learns often times itself, and then halts.

without_timing(Goal, Goal) :-
    var(Goal),
    !.
without_timing(Goal, true) :-
    ( Goal = halt ; Goal = halt(_) ),
    !.
without_timing(time(Goal), Plain) :-
    \+ sortal_database:declared(time, 1),
    !,
    without_timing(Goal, Plain).
without_timing(Goal, Plain) :-
    Goal =.. [Control, A, B],
    memberchk(Control, [',', ;, ->]),
    !,
    without_timing(A, PlainA),
    without_timing(B, PlainB),
    Plain =.. [Control, PlainA, PlainB].
without_timing(Goal, Goal).

%!  learned(+Sequence) is det.
%
%   Record a lesson(Sequence, File, Line), where Sequence is a list of Positives/Negatives. A
%   directive that does so is no part of the background.

learned(Sequence) :-
    (   source_location(File, Line)
    ->  ( lesson(_, File, Line) -> true ; sortal_source:replace(text(true)) )
    ;   File = [],
        Line = []
    ),
    assertz(lesson(Sequence, File, Line)).

%!  entry(-Name, -Line) is nondet.
%
%   True when the rule at Line for Name, which has no arguments, calls the learner.

entry(Name, Line) :-
    sortal_database:own_predicate(Name, 0, _),
    clause(user:Name, Body, Clause),
    once(( part(Body, Goal), compound(Goal), compound_name_arity(Goal, Learner, _),
           memberchk(Learner, [learn, learn_seq]) )),
    clause_property(Clause, line_count(Line)).

%!  wrong_outputs(+Positives, +Most, -Negatives) is det.
%
%   True when Negatives are atoms that func_test/3 forbids beside Positives, up to Most for each.
%   Their outputs are parts of the same example, or arguments of the others.

wrong_outputs(Positives, Most, Negatives) :-
    findall(Atom,
            ( '$member'(Positive, Positives),
              findall(Wrong, wrong_output(Positive, Positives, Most, Wrong), All),
              length(All, Count),
              Kept is min(Count, Most),
              length(First, Kept),
              '$append'(First, _, All),
              '$member'(Atom, First)
            ),
            Negatives).

wrong_output(Positive, Positives, Most, Wrong) :-
    Positive =.. List,
    user:func_test(List, Test, Condition),
    term_variables(Test, [Output]),
    compound_name_arguments(Array, examples, Positives),
    (   Source = Positive,
        arg(_, Source, Argument),
        part(Argument, Output)
    ;   between(1, Most, Number),
        arg(Number, Array, Source),
        arg(_, Source, Output)
    ),
    sortal_sandbox:guarded(user:Condition, Guarded),
    \+ Guarded,
    Wrong =.. Test.

part(Term, Term).
part(Term, Part) :-
    compound(Term),
    arg(_, Term, Argument),
    part(Argument, Part).
