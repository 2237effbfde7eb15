:- module(sortal_database,
          [ add_clauses/1, add_facts/3, retract_clauses/2, declare/2, clause_predicate/3,
            callable_predicate/2, reserved/2, own_predicate/3
          ]).
:- set_module(base(system)).
:- use_module(sandbox).
:- use_module(wire).

/** <module> The predicates of the knowledge base

Each is dynamic and multifile, so that files, clauses and facts can all add to one predicate.
*/

:- dynamic declared/2.

%!  declare(+Name, +Arity) is det.
%
%   Make the predicate the knowledge base's own, in place of any library predicate of that name.

declare(Name, Arity) :-
    declared(Name, Arity),
    current_predicate(user:Name/Arity),
    !.
declare(Name, Arity) :-
    reserved(Name, Arity),
    !,
    format(atom(Message), '~q/~d is built into Prolog and cannot be defined', [Name, Arity]),
    refuse(Message).
declare(Name, Arity) :-
    functor(Head, Name, Arity),
    definable(Head),
    (   imported(Name, Arity, _, library)
    ->  redefine_system_predicate(user:Head)  % Unlike abolish/1, it leaves the library whole.
    ;   true
    ),
    dynamic(user:Name/Arity),
    multifile(user:Name/Arity),
    assertz(declared(Name, Arity)).

% A definition in `user` would hide the clauses that the program's own module exports.
extend(Name, Arity) :-
    (   imported(Name, Arity, Module, user)
    ->  format(atom(Message), '~q/~d belongs to the module ~q, so nothing can be added to it here',
               [Name, Arity, Module]),
        refuse(Message)
    ;   declare(Name, Arity)
    ).

imported(Name, Arity, Module, Class) :-
    current_predicate(user:Name/Arity),
    functor(Head, Name, Arity),
    predicate_property(user:Head, imported_from(Module)),
    module_property(Module, class(Class)).

reserved(Name, Arity) :-
    current_predicate(system:Name/Arity),
    functor(Head, Name, Arity),
    predicate_property(system:Head, iso),
    !.
reserved(Name, Arity) :-
    memberchk(Name/Arity, [(:-)/1, (:-)/2, (?-)/1, (-->)/2, (=>)/2, (:)/2, '[|]'/2]).

%!  clause_predicate(+Clause, -Name, -Arity) is semidet.
%
%   True when Clause, which may be a grammar rule, belongs to Name/Arity in the module `user`.

clause_predicate(Clause, Name, Arity) :-
    clause_head(Clause, Head, Extra),
    functor(Head, Name, Written, _),
    Arity is Written + Extra.

clause_head(Term, _, _), \+ callable(Term) => fail.
clause_head((:- _), _, _) => fail.
clause_head((?- _), _, _) => fail.
clause_head([_|_], _, _) => fail.
clause_head(Module:Clause, Head, Extra) => Module == user, clause_head(Clause, Head, Extra).
clause_head((Left :- _), Head, Extra) => clause_head(Left, Head, Extra).
clause_head(((Left, _) => _), Head, Extra) => clause_head(Left, Head, Extra).
clause_head((Left => _), Head, Extra) => clause_head(Left, Head, Extra).
clause_head(((Left, _) --> _), Head, Extra) => clause_head(Left, Head, _), Extra = 2.
clause_head((Left --> _), Head, Extra) => clause_head(Left, Head, _), Extra = 2.
clause_head(Term, Head, Extra) => Head = Term, Extra = 0.

%!  add_clauses(+Clauses) is det.

add_clauses(Clauses) :-
    forall('$member'(Clause, Clauses), add_clause(Clause)),
    abolish_all_tables.

add_clause(Clause) :-
    (   clause_predicate(Clause, Name, Arity)
    ->  extend(Name, Arity)
    ;   true
    ),
    (   subsumes_term((_ --> _), Clause)
    ->  dcg_translate_rule(Clause, Plain)
    ;   Plain = Clause
    ),
    admitted(user:Plain, Guarded),
    assertz(Guarded).

%!  add_facts(+Name, +Arity, +Rows) is det.

add_facts(Name, Arity, Rows) :-
    extend(Name, Arity),
    forall('$member'(Row, Rows), add_row(Name, Row)),
    abolish_all_tables.

add_row(Name, Row) :-
    Fact =.. [Name|Row],
    assertz(user:Fact).

%!  retract_clauses(+Pattern, -Count) is det.
%
%   Remove the Count clauses that unify with Pattern. A head alone matches any body.

retract_clauses(Pattern, Count) :-
    (   subsumes_term((_ :- _), Pattern)
    ->  Clause = Pattern
    ;   Clause = (Pattern :- _)
    ),
    ( sandboxed -> Clause = (Head :- _), definable(Head) ; true ),
    findall(x, retract(user:Clause), Removed),
    length(Removed, Count),
    abolish_all_tables.

%!  callable_predicate(+Name, +Arity) is semidet.
%
%   True when the predicate is reserved, defined or autoloadable. To tell the last, SWI-Prolog
%   reads the index of its library, which takes longer than most requests.

callable_predicate(Name, Arity) :-
    functor(Head, Name, Arity),
    ( reserved(Name, Arity) -> true ; predicate_property(user:Head, visible) ).

%!  own_predicate(?Name, ?Arity, -Clauses) is nondet.
%
%   True when the knowledge base itself defines Name/Arity, by that number of clauses.

own_predicate(Name, Arity, Clauses) :-
    current_predicate(user:Name/Arity),
    \+ sub_atom(Name, 0, _, _, $),
    functor(Head, Name, Arity),
    \+ predicate_property(user:Head, imported_from(_)),
    (   declared(Name, Arity)
    ->  true
    ;   \+ predicate_property(user:Head, multifile),
        \+ hook(Name, Arity)
    ),
    (   predicate_property(user:Head, number_of_clauses(Count))
    ->  Clauses = Count
    ;   Clauses = 0
    ).

:- dynamic hook/2.
:- forall(current_predicate(user:Name/Arity), assertz(hook(Name, Arity))).
