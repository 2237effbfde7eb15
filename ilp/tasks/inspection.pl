:- module(sortal_inspection,
          [ kind/3, undefined_calls/2, column/4, column_summary/3, overlaps/2, fact/5,
            facts/4, aggregated/3, mentions_any/1, mentioned_in_rules/2 ]).
:- set_module(base(system)).

/** <module> Questions about the predicates and facts of background knowledge */

%!  kind(+Name, +Arity, -Kind) is det.
%
%   True when Kind is `undefined`, `facts` (ground ones only, or none at all) or `rules`.

kind(Name, Arity, Kind) :-
    functor(Head, Name, Arity),
    (   \+ predicate_property(user:Head, visible)
    ->  Kind = undefined
    ;   predicate_property(user:Head, dynamic),
        ground_facts(Head)
    ->  Kind = facts
    ;   Kind = rules
    ).

ground_facts(Head) :-
    predicate_property(user:Head, number_of_rules(0)),
    functor(Head, Name, Arity),
    \+ aggregated(Name, Arity, _),
    \+ ( user:Head, \+ ground(Head) ).

%!  aggregated(?Name, ?Arity, -Place) is nondet.
%
%   True when moded tabling merges the answers of Name/Arity at that argument, counted from 0.
%   A call raises an error unless the argument is unbound.

aggregated(Name, Arity, Place) :-
    sortal_database:own_predicate(Name, Arity, _),
    functor(Head, Name, Arity),
    predicate_property(user:Head, tabled),
    user:'$table_mode'(Head, Variant, _),
    compound(Head),
    arg(Number, Head, Argument),
    \+ ( compound(Variant), arg(_, Variant, Indexed), Indexed == Argument ),
    Place is Number - 1.

%!  mentions_any(+Constants) is semidet.
%
%   True when one of Constants is an argument, at any depth, in a clause of the program.

mentions_any(Constants) :-
    findall(Count-Name/Arity, sortal_database:own_predicate(Name, Arity, Count), All),
    keysort(All, SmallestFirst),
    '$member'(_-Name/Arity, SmallestFirst),
    functor(Head, Name, Arity),
    predicate_property(user:Head, dynamic),
    clause(user:Head, Body),
    '$member'(Part, [Head, Body]),
    inside(Part, Constant),
    memberchk(Constant, Constants),
    !.

inside(Term, Constant) :-
    compound(Term),
    arg(_, Term, Argument),
    ( atomic(Argument) -> Constant = Argument ; inside(Argument, Constant) ).

%!  mentioned_in_rules(+Goal, +Predicates) is semidet.
%
%   True when a rule of one of Predicates, a list of [Name, Arity], has Goal in its body.

mentioned_in_rules(Goal, Predicates) :-
    '$member'([Name, Arity], Predicates),
    functor(Head, Name, Arity),
    predicate_property(user:Head, dynamic),
    \+ predicate_property(user:Head, number_of_rules(0)),
    clause(user:Head, Body),
    has_part(Body, Goal),
    !.

has_part(Term, Part) :-
    compound(Term),
    ( subsumes_term(Part, Term) ; arg(_, Term, Argument), has_part(Argument, Part) ).

%!  undefined_calls(+Predicates, -Calls) is det.
%
%   True when Calls has a [Name, Arity, File, Line] for each call to an undefined predicate in
%   the rules that Predicates, a list of [Name, Arity], can reach.

undefined_calls(Predicates, Calls) :-
    trie_new(Seen),
    findall(Call, ( '$member'([Name, Arity], Predicates), reaches(Name, Arity, Seen, Call) ), Calls).

reaches(Name, Arity, Seen, Call) :-
    trie_insert(Seen, Name/Arity),
    current_predicate(user:Name/Arity),
    functor(Head, Name, Arity),
    predicate_property(user:Head, dynamic),
    \+ predicate_property(user:Head, number_of_rules(0)),
    clause(user:Head, Body, Clause),
    called(Body, Goal),
    functor(Goal, Callee, Count),
    (   predicate_property(user:Goal, visible)
    ->  reaches(Callee, Count, Seen, Call)
    ;   trie_insert(Seen, Callee/Count),
        place(Clause, File, Line),
        Call = [Callee, Count, File, Line]
    ).

called(Body, Goal) :-
    callable(Body),
    Body \= _:_,
    (   control(Body, Parts)
    ->  '$member'(Part, Parts),
        called(Part, Goal)
    ;   Goal = Body
    ).

control((A, B), [A, B]).
control((A ; B), [A, B]).
control((A -> B), [A, B]).
control((A *-> B), [A, B]).
control(forall(A, B), [A, B]).
control(findall(_, A, _), [A]).
control(\+ A, [A]).
control(not(A), [A]).
control(once(A), [A]).

place(Clause, File, Line) :-
    (   clause_property(Clause, file(File)),
        clause_property(Clause, line_count(Line))
    ->  true
    ;   File = [],
        Line = []
    ).

%!  column(+Name, +Arity, +Place, -Values) is det.
%
%   True when Values are the distinct ground values of that argument in the predicate's facts.

column(Name, Arity, Place, Values) :-
    functor(Head, Name, Arity),
    arg(Place, Head, Value),
    (   predicate_property(user:Head, dynamic)
    ->  findall(Value, ( clause(user:Head, true), ground(Value) ), All)
    ;   All = []
    ),
    sort(All, Values).

%!  fact(+Name, +Arity, -Fact, -File, -Line) is nondet.
%
%   True when Fact is a ground fact of Name/Arity. File and Line are [] if they are not known.

fact(Name, Arity, Fact, File, Line) :-
    functor(Fact, Name, Arity),
    predicate_property(user:Fact, dynamic),
    clause(user:Fact, true, Clause),
    ground(Fact),
    place(Clause, File, Line).

% A column is column(Name, Arity, Place) or values(List).

values(values(All), Values) :-
    sort(All, Values).
values(column(Name, Arity, Place), Values) :-
    column(Name, Arity, Place, Values).

%!  column_summary(+Column, +Most, -Summary) is det.
%
%   True when Summary is [Distinct, Numeric, Samples], with at most Most samples, evenly spaced.

column_summary(Column, Most, [Distinct, Numeric, Samples]) :-
    values(Column, Values),
    length(Values, Distinct),
    (   Distinct > 0,
        forall('$member'(Value, Values), number(Value))
    ->  Numeric = 1
    ;   Numeric = 0
    ),
    compound_name_arguments(Array, values, Values),
    Count is min(Most, Distinct),
    findall(Sample,
            ( between(1, Count, N), Place is (N - 1) * Distinct // Count + 1,
              arg(Place, Array, Sample) ),
            Samples).

%!  overlaps(+Columns, -Pairs) is det.
%
%   True when Pairs, each [I, J] counted from 0, connect the columns that share a value. All lists
%   count as one value.

overlaps(Columns, Pairs) :-
    trie_new(Owners),
    compound_name_arguments(Array, columns, Columns),
    findall([Owner, Index],
            ( arg(Place, Array, Column),
              Index is Place - 1,
              column_owners(Column, Index, Owners, Earlier),
              '$member'(Owner, Earlier)
            ),
            Pairs),
    trie_destroy(Owners).

column_owners(Column, Index, Owners, Earlier) :-
    values(Column, Values),
    findall(Owner,
            ( '$member'(Value, Values),
              ( is_list(Value) -> Key = [] ; Key = Value ),
              ( trie_lookup(Owners, Key, Owner) -> true ; trie_insert(Owners, Key, Index), fail )
            ),
            All),
    sort(All, Earlier).

%!  facts(+Name, +Arity, -Values, -Codes) is semidet.
%
%   True when the user's Name/Arity is ground facts alone. Values lists their distinct arguments,
%   and the atom Codes has each argument's place in that list, fact after fact.

facts(Name, Arity, Values, Codes) :-
    functor(Head, Name, Arity),
    current_predicate(user:Name/Arity),
    \+ predicate_property(user:Head, imported_from(_)),
    ground_facts(Head),
    trie_new(Seen),
    Count = count(0),
    findall(Place, ( user:Head, arg(_, Head, Value), numbered(Seen, Count, Value, Place) ), Places),
    atomic_list_concat(Places, ' ', Codes),
    findall(Place-Value, trie_gen(Seen, Value, Place), Pairs),
    trie_destroy(Seen),
    keysort(Pairs, Sorted),
    findall(Value, '$member'(_-Value, Sorted), Values).

numbered(Seen, _, Value, Place) :-
    trie_lookup(Seen, Value, Place),
    !.
numbered(Seen, Count, Value, Place) :-
    arg(1, Count, Place),
    Next is Place + 1,
    nb_setarg(1, Count, Next),
    trie_insert(Seen, Value, Place).
