:- module(sortal_language,
          [ set_language/1, head_mode/2, body_mode/3, metarule/3, overlap/2, setting/2,
            learned_literal/3, values/3, incomplete/1, note_incomplete/1, set_breadth/1,
            likely/1, postponed/0, is_true/1, may_hold/1, distinct_values/2,
            finishes/1, throws/1, sort_bits/3, sort_claims/3 ]).
:- set_module(base(system)).
:- set_prolog_flag(optimise, true).
:- use_module(interpreter, [bounded/3]).
:- use_module(probes, [set_probes/2]).

/** <module> A task's modes and limits, and calls of its background within those limits

space.py declares the facts here. An argument is a(Direction, Type, Value). A literal is
literal(Mode, Goal, Step, Inputs, Arguments), and Step is what the interpreter runs. Mode is a
number for the background, and Name/Arity for a learned predicate.

Most settings are limits of the task. These are present, with the value `true`, if they hold:

  - recursive: learned predicates may call one another in a cycle.
  - separable: no clause can call a learned predicate.
  - finite: the background has only facts, so a tabled program always finishes.
  - undirected: it is finite, and no mode has an input.
  - computes: it is not finite, or a target has a declared output.

Each sort that is declared disjoint from another has a bit. In sort_bits(Sort, Above, Excluded),
Above has the bits of Sort and its ancestors, and Excluded those of the sorts disjoint from them.
In sort_claims(Mode, Goal, Claims), each claim is is(Variable, Sort) or is_not(Variable, Sort).
*/

:- dynamic head_mode/2, body_mode/3, metarule/3, overlap/2, setting/2, incomplete/1, postponed/0,
           throws/1, sort_bits/3, sort_claims/3.
:- meta_predicate likely(0), is_true(0), distinct_values(?, 0).

%!  set_language(+Declarations) is det.

set_language(Declarations) :-
    forall('$member'(Fact, [head_mode(_, _), body_mode(_, _, _), metarule(_, _, _), overlap(_, _),
                            setting(_, _), incomplete(_), throws(_), sort_bits(_, _, _),
                            sort_claims(_, _, _)]),
           retractall(Fact)),
    forall('$member'(Declaration, Declarations), declare(Declaration)).

declare(background(Number, Goal, Enumerator, Arguments)) :-
    !,
    sortal_sandbox:guarded(user:Goal, Step),
    values(+, Arguments, Inputs),
    values(#, Arguments, Constants),
    Literal = literal(Number, Goal, Step, Inputs, Arguments),
    assertz(body_mode(background, Literal, Constants-Enumerator)).
declare(target(Goal, Arguments)) :-
    !,
    learned_literal(Goal, Arguments, Literal),
    values(#, Arguments, Constants),
    assertz(body_mode(learned, Literal, Constants-head_constants(Goal))).
declare(probes(Goals, Samples)) :-
    !,
    set_probes(Goals, Samples).
declare(Fact) :-
    assertz(Fact).

learned_literal(Goal, Arguments, literal(Name/Arity, Goal, learned(Goal), Inputs, Arguments)) :-
    functor(Goal, Name, Arity),
    values(+, Arguments, Inputs).

values(_, [], []).
values(Wanted, [a(Direction, _, Value)|Arguments], Values) :-
    ( Direction == Wanted -> Values = [Value|Rest] ; Values = Rest ),
    values(Wanted, Arguments, Rest).

%!  note_incomplete(+Reason) is det.
%
%   Record that some clause within the limits may have been left out.

note_incomplete(Reason) :-
    ( incomplete(_) -> true ; assertz(incomplete(Reason)) ).

%!  finishes(+Result) is semidet.
%
%   True if this result of bounded/3 is `true`. One that is not even `false` is noted.

finishes(true).
finishes(limit) :-
    note_incomplete('a clause took too many inferences to try'),
    fail.
finishes(threw(_)) :-
    note_incomplete('a call of the background threw'),
    fail.

%!  set_breadth(+Breadth) is det.
%
%   With `likely`, a literal that seldom helps is left out, and postponed/0 is then true. With
%   `all`, none is.

set_breadth(Breadth) :-
    b_setval(sortal_breadth, Breadth),
    retractall(postponed).

%!  likely(:Goal) is semidet.
%
%   True if Goal is, or if every literal is to be tried. It binds nothing.

likely(Goal) :-
    (   b_getval(sortal_breadth, all)
    ->  true
    ;   setting(inferences, Inferences),
        \+ \+ bounded(Goal, Inferences, true)
    ->  true
    ;   \+ postponed,
        assertz(postponed),
        fail
    ).

%!  distinct_values(?Values, :Goal) is nondet.

distinct_values([], _) :-
    !.
distinct_values(Values, Goal) :-
    setting(inferences, Inferences),
    bounded(findall(Values, Goal, All), Inferences, Result),
    finishes(Result),
    sort(All, Distinct),
    '$member'(Values, Distinct),
    ( ground(Values) -> true ; note_incomplete('no example gave some constant'), fail ).

%!  is_true(:Goal) is semidet.
%
%   It binds nothing. A goal that does not finish is not true, and makes the search incomplete.

is_true(Goal) :-
    setting(inferences, Inferences),
    \+ \+ ( bounded(Goal, Inferences, Result),
            finishes(Result) ).

%!  may_hold(+Body) is nondet.
%
%   The outputs of a learned predicate are not known yet, so a literal that takes them may be true.

may_hold([]).
may_hold([literal(Mode, _, Step, Inputs, _)|Body]) :-
    (   Step \= learned(_), are_bound(Inputs)
    ->  catch(Step, error(_, _), note_throw(Mode))
    ;   true
    ),
    may_hold(Body).

% Such a literal goes after the others, one of which may guard it.
note_throw(Mode) :-
    \+ throws(Mode),
    assertz(throws(Mode)),
    fail.

are_bound([]).
are_bound([X|Xs]) :-
    nonvar(X),
    are_bound(Xs).
