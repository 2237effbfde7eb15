:- module(sortal_sandbox,
          [ enter_sandbox/0, sandboxed/0, guarded/2, guarded_all/2, admitted/2, definable/1,
            guard//3, guard_clause//3, refuse_unsafe/1, own_module/1, program_module/1,
            checked/1, checked/2, checked/3, checked/4, checked/5, checked/6, checked/7, checked/8
          ]).
:- set_module(base(system)).
:- use_module(policy).
:- use_module(wire).
:- autoload(library(prolog_format), [format_spec/2]).

/** <module> Running a program that is not trusted

In the sandbox, no term of the user's is called or asserted before it has been guarded. Guarding
leaves alone a call to the program's own predicates, whose clauses were guarded in their turn, and
one that policy.pl finds safe. It wraps any other goal in checked/1, which decides when it runs.

The grammar rules collect Module:Goal for each goal that will be refused unless the program
defines it meanwhile, so that the refusal can come early, and name a line.
*/

:- dynamic sandboxed/0, own_module/1.
:- meta_predicate guarded(:, -), admitted(:, -), checked(:).

%!  enter_sandbox is det.
%
%   There is no way back. Output is thrown away, and syntax that runs code is turned off.

enter_sandbox :-
    set_prolog_flag(quasi_quotations, false),
    open_null_stream(Null),
    set_stream(Null, alias(user_output)),
    set_output(Null),
    '$wrap_predicate'('$dicts':'.'(_, _, _), sortal, _, _,
                      sortal_wire:refuse('the sandbox does not allow functions on dicts')),
    assertz(sandboxed).

%!  guarded(:Goal, -Guarded) is det.
%!  guarded_all(+Goals, -Guarded) is det.
%!  admitted(:Clause, -Guarded) is det.
%
%   True when Guarded is safe to call, or to assert, in the same module. Goals are those of `user`.
%   Outside the sandbox, nothing changes.

guarded(Module:Goal, Module:Guarded) :-
    (   sandboxed
    ->  (   program_module(Module)
        ->  guard(Goal, Module, Guarded, Unsafe, [])
        ;   guard(Module:Goal, user, Guarded, Unsafe, [])
        ),
        refuse_all(Unsafe)
    ;   Guarded = Goal
    ).

guarded_all(Goals, Guarded) :-
    (   sandboxed
    ->  '$must_be'(list, Goals),
        guard_each(Goals, Guarded, Unsafe, []),
        refuse_all(Unsafe)
    ;   Guarded = Goals
    ).

admitted(Clause, Guarded) :-
    (   sandboxed
    ->  guard_clause(Clause, user, Guarded, Unsafe, []),
        refuse_all(Unsafe)
    ;   Guarded = Clause
    ).

refuse_all(Goals) :-
    forall('$member'(Goal, Goals), refuse_unsafe(Goal)).

%!  refuse_unsafe(+Goal) is det.
%
%   Raise an error, unless the program has defined the predicate of Module:Goal.

refuse_unsafe(Module:Goal) :-
    ( redefined(Module, Goal) -> true ; not_allowed(Goal) ).

not_allowed(Goal) :-
    (   Goal = Module:Plain, callable(Plain)
    ->  functor(Plain, Name, Arity, _), Culprit = Module:Name/Arity
    ;   functor(Goal, Name, Arity, _), Culprit = Name/Arity
    ),
    format(atom(Message), 'the sandbox does not allow ~q', [Culprit]),
    refuse(Message).

%!  definable(+Head) is det.
%
%   Raise an error if the sandbox lets no program have clauses for Head.

definable(Head) :-
    '$must_be'(callable, Head),
    functor(Head, Name, Arity, _),
    (   sandboxed, off_limits(Name, Arity)
    ->  format(atom(Message), 'the sandbox does not allow clauses for ~q/~d', [Name, Arity]),
        refuse(Message)
    ;   true
    ).

%!  program_module(@Module) is semidet.

program_module(Module) :-
    atom(Module),
    ( Module == user ; own_module(Module) ; module_property(Module, class(temporary)) ),
    !.

%!  guard_clause(+Clause, +Module, -Guarded)// is det.

guard_clause(Clause, _, _) -->
    { var(Clause), '$instantiation_error'(Clause) }.
guard_clause(Module:Clause, _, Module:Guarded) -->
    { program_module(Module) },
    !,
    guard_clause(Clause, Module, Guarded).
guard_clause((Head --> Body), Module, Guarded) -->
    !,
    { dcg_translate_rule((Head --> Body), Clause) },
    guard_clause(Clause, Module, Guarded).
guard_clause((Head :- Body), Module, (Head :- Guarded)) -->
    !,
    { own_head(Head) },
    guard(Body, Module, Guarded).
guard_clause((Left => Body), Module, (Start => Guarded)) -->
    !,
    (   { nonvar(Left), Left = (Head, Test) }
    ->  { Start = (Head, Safe) },
        guard(Test, Module, Safe)
    ;   { Head = Left, Start = Left }
    ),
    { own_head(Head) },
    guard(Body, Module, Guarded).
guard_clause(Fact, _, Fact) -->
    { definable(Fact) }.

own_head(Head) :-
    (   nonvar(Head), Head = Module:Plain, program_module(Module)
    ->  definable(Plain)
    ;   definable(Head)
    ).

%!  guard(+Goal, +Module, -Guarded)// is det.

guard(Goal, Module, Guarded) -->
    (   settled(Goal, Module, Settled)
    ->  { Guarded = Settled }
    ;   { Guarded = sortal_sandbox:checked(Module:Goal) },
        ( { undecided(Goal, Module) } -> [] ; [Module:Goal] )
    ).

guard_each([], []) -->
    [].
guard_each([Goal|Goals], [Guarded|Others]) -->
    guard(Goal, user, Guarded),
    guard_each(Goals, Others).

% Nothing that happens before the call can make the guarded goal unsafe.
settled(Goal, _, _) -->
    { \+ callable(Goal), !, fail }.
settled(Module:Goal, _, Module:Guarded) -->
    !,
    { atom(Module), callable(Goal) },
    (   { program_module(Module) ; Goal = _:_ }
    ->  settled(Goal, Module, Guarded)
    ;   { exported_and_safe(Module, Goal), Guarded = Goal }
    ).
settled(Goal, Module, Guarded) -->
    { control(Goal, Guarded, A-SafeA, B-SafeB) },
    !,
    guard(A, Module, SafeA),
    guard(B, Module, SafeB).
settled(Goal, Module, Guarded) -->
    { functor(Goal, Name, Arity, _) },
    (   { sortal_database:declared(Name, Arity), Module == user }
    ->  { Guarded = Goal }
    ;   { predicate_property(sortal_clean:Goal, visible) }
    ->  { \+ redefined(Module, Goal) },
        built_in(Goal, Module, Guarded)
    ;   { \+ off_limits(Name, Arity), Guarded = Goal }
    ).

:- set_module(sortal_clean:base(system)).  % It sees the built-ins and the library, and no more.

control((A, B), (C, D), A-C, B-D).
control((A ; B), (C ; D), A-C, B-D).
control('|'(A, B), (C ; D), A-C, B-D).
control((A -> B), (C -> D), A-C, B-D).
control((A *-> B), (C *-> D), A-C, B-D).

exported_and_safe(sortal_sandbox, Goal) :-
    !,
    functor(Goal, checked, _, _).
exported_and_safe(Module, Goal) :-
    trusted(Module, Goal),
    !.
exported_and_safe(Module, Goal) :-
    pure_library(Module),
    predicate_property(sortal_clean:Goal, implementation_module(Module)),
    safe_predicate(Module, Goal),
    \+ predicate_property(sortal_clean:Goal, meta_predicate(_)).

redefined(Module, Goal) :-
    callable(Goal),
    functor(Goal, Name, Arity, _),
    \+ off_limits(Name, Arity),
    predicate_property(Module:Goal, implementation_module(Home)),
    program_module(Home),
    '$c_current_predicate'(_, Home:Goal),
    '$get_predicate_attribute'(Home:Goal, defined, 1).

built_in(Goal, _, Goal) -->
    { harmless(Goal) },
    !.
built_in(Goal, Module, Guarded) -->
    { Goal =.. [>>, Parameters, Body|Arguments] },
    !,
    { parameter_count(Parameters, Count),
      length(Arguments, Given),
      Extra is max(0, Given - Count)
    },
    guard_argument(Extra, Body, Module, Safe),
    { Guarded =.. [>>, Parameters, Safe|Arguments] }.
built_in(Goal, Module, Guarded) -->
    { delayed(Goal, Later, Guarded, sortal_sandbox:checked(Module:Later)) },
    !,
    guard(Later, Module, _).
built_in(Goal, Module, Guarded) -->
    { \+ depends_on_arguments(Goal),
      predicate_property(sortal_clean:Goal, implementation_module(Home)),
      safe_predicate(Home, Goal)
    },
    (   { predicate_property(sortal_clean:Goal, meta_predicate(Modes)) }
    ->  { Modes =.. [Name|Kinds], Goal =.. [Name|Arguments] },
        guard_arguments(Kinds, Arguments, Module, Safe),
        { Guarded =.. [Name|Safe] }
    ;   { Guarded = Goal }
    ).

% By the time that such a goal wakes, the predicate that it names may be another.
delayed(freeze(Variable, Goal), Goal, freeze(Variable, Checked), Checked).
delayed(when(Condition, Goal), Goal, when(Condition, Checked), Checked).

parameter_count(Parameters, Count) :-
    ( nonvar(Parameters), Parameters = _/List -> true ; List = Parameters ),
    is_list(List),
    length(List, Count).

guard_arguments([], [], _, []) -->
    [].
guard_arguments([Kind|Kinds], [Argument|Arguments], Module, [Safe|Others]) -->
    guard_argument(Kind, Argument, Module, Safe),
    guard_arguments(Kinds, Arguments, Module, Others).

guard_argument(0, Goal, Module, Safe) -->
    !,
    guard(Goal, Module, Safe).
guard_argument(^, Goal, Module, Safe) -->
    !,
    { nonvar(Goal) },
    (   { Goal = Variable^Inner }
    ->  { Safe = Variable^Guarded },
        guard_argument(^, Inner, Module, Guarded)
    ;   guard(Goal, Module, Safe)
    ).
guard_argument(Count, Closure, Module, Safe) -->
    { integer(Count) },
    !,
    (   { length(Extra, Count), extended(Closure, Extra, Goal) }
    ->  guard(Goal, Module, Guarded)
    ;   { Guarded = unknown }
    ),
    {   atom(Closure), Guarded == Goal  % Any other closure could be changed by setarg/3.
    ->  Safe = Closure
    ;   Safe = sortal_sandbox:checked(Module:Closure)
    }.
guard_argument(_, Data, _, Data) -->
    [].

extended(Closure, Extra, Goal) :-
    callable(Closure),
    (   Closure = Module:Plain
    ->  extended(Plain, Extra, Inner),
        Goal = Module:Inner
    ;   Closure =.. Start,
        '$append'(Start, Extra, Whole),
        Goal =.. Whole
    ).

% The goal may turn out to be safe when it is called.
undecided(Goal, Module) :-
    (   \+ callable(Goal)
    ;   Goal = Other:Plain,
        ( var(Other) ; var(Plain) ; program_module(Other), undecided(Plain, Other) )
    ;   depends_on_arguments(Goal)
    ;   functor(Goal, Name, _, _), memberchk(Name, [setof, bagof, aggregate])
    ;   redefined(Module, Goal)
    ),
    !.

%!  checked(:Closure, ...) is nondet.
%
%   Call the closure with the other arguments, or raise an error if that is not safe.

checked(Qualified) :-
    strip_module(Qualified, Module, Goal),
    '$must_be'(callable, Goal),
    (   settled(Module:Goal, user, Guarded, _, [])
    ->  call(Guarded)
    ;   \+ program_module(Module)
    ->  not_allowed(Module:Goal)
    ;   redefined(Module, Goal)
    ->  call(Module:Goal)
    ;   safe_now(Goal, Module, Safe)
    ->  call(Module:Safe)
    ;   not_allowed(Goal)
    ).

checked(Closure, A) :- checked_with(Closure, [A]).
checked(Closure, A, B) :- checked_with(Closure, [A, B]).
checked(Closure, A, B, C) :- checked_with(Closure, [A, B, C]).
checked(Closure, A, B, C, D) :- checked_with(Closure, [A, B, C, D]).
checked(Closure, A, B, C, D, E) :- checked_with(Closure, [A, B, C, D, E]).
checked(Closure, A, B, C, D, E, F) :- checked_with(Closure, [A, B, C, D, E, F]).
checked(Closure, A, B, C, D, E, F, G) :- checked_with(Closure, [A, B, C, D, E, F, G]).

checked_with(Closure, Extra) :-
    ( extended(Closure, Extra, Goal) -> checked(Goal) ; '$type_error'(callable, Closure) ).

safe_now(phrase(Body, List), Module, Safe) =>
    safe_now(phrase(Body, List, []), Module, Safe).
safe_now(phrase(Body, List, Rest), Module, Safe) =>
    nonvar(Body),
    dcg_translate_rule((phrase --> Body), (phrase(Start, End) :- Goal)),
    Safe = (Start = List, End = Rest, sortal_sandbox:checked(Module:Goal)).
safe_now(format(Format), _, Safe) =>
    plain_format(current_output, Format, [], Safe).
safe_now(format(Format, Arguments), _, Safe) =>
    plain_format(current_output, Format, Arguments, Safe).
safe_now(format(Output, Format, Arguments), _, Safe) =>
    plain_format(Output, Format, Arguments, Safe).
safe_now(Goal, _, Safe) =>
    depends_on_arguments(Goal),
    arg(1, Goal, Fact),
    definable(Fact),
    Safe = Goal.

% The directives ~@ and ~W call goals.
plain_format(Output, Format, Arguments, format(Output, Text, Arguments)) :-
    text_to_string(Format, Text),
    once(format_spec(Text, Parts)),
    \+ ( '$member'(escape(_, _, Action), Parts), memberchk(Action, [@, 'W']) ),
    safe_as_written(sortal_clean, format(Output, "", [])).
