:- module(sortal_probes, [set_probes/2, descends/2, is_new_value/3, is_shortest/1]).
:- set_module(base(system)).
:- set_prolog_flag(optimise, true).

/** <module> Guessing from a few examples whether a literal is worth trying early

A body is run on a few probes, which are examples of middling size. The outputs of a learned
predicate are not known, so a sample value of their type stands for each. What is found here only
orders the search, since other inputs may behave differently.
*/

:- dynamic probe/2, samples/2, shortest/2.

%!  set_probes(+Goals, +Samples) is det.
%
%   Samples has Type-Values for some types, and Values is a compound term.

set_probes(Goals, Samples) :-
    retractall(probe(_, _)),
    retractall(samples(_, _)),
    retractall(shortest(_, _)),
    forall(( '$append'(Before, [Goal|_], Goals), length(Before, Number) ),
           assertz(probe(Goal, Number))),
    forall('$member'(Type-Values, Samples), assertz(samples(Type, Values))).

%!  descends(+Clause, +Inputs) is semidet.
%
%   True when one of Inputs is smaller than the head's input in its place on every probe for which
%   the body holds. Clause is clause(Head, Arguments, Body).

descends(Clause, Inputs) :-
    Clause = clause(_, Arguments, _),
    head_inputs(Arguments, Own),
    findall(Inputs-Own, on_probe(Clause, true), Rows),
    corresponding(Inputs-Own, Input, Earlier),
    forall('$member'(Inputs-Own, Rows), smaller(Input, Earlier)),
    \+ ( Rows = [First-_|_], rises(Clause, Own-Inputs, Earlier-Input, First, 6) ),
    !.

% Within so many more calls from these values, the input fails to get smaller.
rises(Clause, Own-Inputs, Earlier-Input, Values, Calls) :-
    Calls > 0,
    ground(Values),
    copy_term(Clause-Own-Inputs-Earlier-Input, clause(_, _, Body)-Values-Next-Before-After),
    holds(Body, none),
    !,
    (   smaller(After, Before)
    ->  Left is Calls - 1,
        rises(Clause, Own-Inputs, Earlier-Input, Next, Left)
    ;   true
    ).

corresponding([X|_]-[Y|_], X, Y).
corresponding([_|Xs]-[_|Ys], X, Y) :-
    corresponding(Xs-Ys, X, Y).

% Atoms, and states such as positions, all have one size. So any other one counts.
smaller(X, Y) :-
    (   integer(X), integer(Y)
    ->  abs(X) < abs(Y)
    ;   nonvar(X),
        '$term_size'(X, _, Less),
        '$term_size'(Y, _, More),
        ( Less < More -> true ; Less =:= More, X \== Y, \+ is_list(X) )
    ).

head_inputs([], []).
head_inputs([a(Direction, _, X)|Arguments], Inputs) :-
    ( Direction == (+) -> Inputs = [X|Rest] ; Inputs = Rest ),
    head_inputs(Arguments, Rest).

%!  is_new_value(+Clause, +New-Old, +Seen-Label) is semidet.
%
%   False if each of the variables New has the values of one in Old on the probes. False too if the
%   trie Seen has an earlier body with this label whose variables have the same values.

is_new_value(Clause, New-Old, Seen-Label) :-
    findall(Held-(New-Old), on_probe(Clause, Held), Pairs),
    defined_rows(Pairs, Pattern, NewRows, OldRows),
    (   NewRows = [_, _|_], ground(NewRows)
    ->  columns(New, NewRows, NewColumns),
        columns(Old, OldRows, OldColumns),
        '$member'(Column, NewColumns),
        \+ ( '$member'(Other, OldColumns), Other == Column ),
        !,
        msort(OldColumns, Sorted),
        variant_sha1(Label-Pattern-NewColumns-Sorted, Digest),
        trie_insert(Seen, Digest)
    ;   true
    ).

%!  is_shortest(+Clause) is semidet.
%
%   False if another clause that is no longer has given the same outputs on the probes.

is_shortest(Clause) :-
    Clause = clause(Head, _, Body),
    findall(Head, on_probe(Clause, true), Heads),
    (   Heads = [_, _|_], ground(Heads)
    ->  variant_sha1(Heads, Digest),
        length(Body, Length),
        variant_sha1(Clause, Own),
        (   shortest(Digest, Least-Other), Least =< Length
        ->  Other == Own
        ;   asserta(shortest(Digest, Length-Own))
        )
    ;   true
    ).

defined_rows([], [], [], []).
defined_rows([Held-(New-Old)|Pairs], [Held|Pattern], NewRows, OldRows) :-
    (   Held == true
    ->  NewRows = [New|MoreNew], OldRows = [Old|MoreOld]
    ;   NewRows = MoreNew, OldRows = MoreOld
    ),
    defined_rows(Pairs, Pattern, MoreNew, MoreOld).

columns([], _, []).
columns([_|Variables], Rows, [Column|Columns]) :-
    firsts(Rows, Column, Rests),
    columns(Variables, Rests, Columns).

firsts([], [], []).
firsts([[X|Xs]|Rows], [X|Column], [Xs|Rests]) :-
    firsts(Rows, Column, Rests).

% The head's inputs are a probe's, and Held says whether the body has answers for them.
on_probe(clause(Head, Arguments, Body), Held) :-
    head_inputs(Arguments, Inputs),
    (   \+ \+ probe(Head, _)
    ->  copy_term(Head-Inputs, Probe-Values),
        probe(Probe, Number),
        Inputs = Values
    ;   between(0, 4, Number),
        sample_values(Arguments, +, Number)
    ),
    ( first_answers(Body, Number) *-> Held = true ; Held = false ).

% A few answers tell a relation from a function that gives its first answer.
first_answers(Body, Probe) :-
    Count = count(0),
    ( Probe < 4 -> Extremes = Probe ; Extremes = none ),
    holds(Body, Extremes),
    arg(1, Count, Before),
    ( Before == 2 -> ! ; After is Before + 1, nb_setarg(1, Count, After) ).

% The bits of Extremes say which learned calls give large integers. The others give small ones.
holds([], _).
holds([literal(_, Goal, Step, Inputs, Arguments)|Body], Extremes) :-
    (   Step = learned(_)
    ->  ( ground(Inputs) -> sample_outputs(Goal, Arguments, Extremes) ; true ),
        ( Extremes == none -> Rest = none ; Rest is Extremes >> 1 )
    ;   Rest = Extremes,
        ( '$member'(Input, Inputs), var(Input) -> true ; catch(Step, error(_, _), fail) )
    ),
    holds(Body, Rest).

% Extreme values show which of its arguments a maximum or a minimum depends on.
sample_outputs(Goal, Arguments, Extremes) :-
    variant_sha1(Goal, Digest),
    term_hash(Digest, Number),
    (   Extremes \== none,
        '$member'(a(-, Type, X), Arguments), var(X),
        samples(Type, Values), arg(1, Values, Sample), integer(Sample)
    ->  X is Number mod 2 + (Extremes /\ 1) * (1000 + Number mod 97)
    ;   true
    ),
    sample_values(Arguments, -, Number).

sample_values([], _, _).
sample_values([a(Direction, Type, X)|Arguments], Wanted, Number) :-
    (   Direction == Wanted, var(X), samples(Type, Values)
    ->  functor(Values, _, Count),
        Place is 1 + Number mod Count,
        arg(Place, Values, X)
    ;   true
    ),
    Next is Number * 3 + 1,
    sample_values(Arguments, Wanted, Next).
