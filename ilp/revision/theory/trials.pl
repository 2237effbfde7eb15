:- module(sortal_trials,
          [ set_examples/1, set_theory/3, with_changes/4, statuses/4, screen/3, noted/3, note/1 ]).
:- set_module(base(system)).
:- set_prolog_flag(optimise, true).

/** <module> Running examples on a theory in `user`, while some of its clauses are changed

An example is given by its number, from 1, or as a goal. A change is one of these:

  - define(Name, Arity, Clauses): these replace all the clauses of the predicate.
  - rewrite(Name, Arity, Number, Text): the clauses in Text replace that one clause. Any that belong
    to another predicate are added to it, and `:- table` directives are followed.
*/

:- dynamic added_table/1, seen/1.

%!  set_examples(+Goals) is det.
%!  set_theory(+Stamp, +Definitions, +Tables) is det.
%
%   Neither outlives the process, so with_changes/4 checks that they are still there.

set_examples(Goals) :-
    compound_name_arguments(Examples, examples, Goals),
    findall(Size, ( '$member'(Goal, Goals), '$term_size'(Goal, _, Size) ), Sizes),
    sort(0, @>=, [0|Sizes], [Largest|_]),
    Cells is 200 + 4 * Largest,
    nb_setval(sortal_trial_cells, Cells),
    nb_setval(sortal_trial_examples, Examples).

set_theory(Stamp, Definitions, Tables) :-
    forall(retract(added_table(Old)), untable(user:Old)),
    forall('$member'(Definition, Definitions), change(Definition, [])),
    new_tables(Tables, New),
    forall('$member'(Table, New), ( table(user:Table), assertz(added_table(Table)) )),
    abolish_all_tables,
    nb_setval(sortal_trial_theory, Stamp).

new_tables(Tables, New) :-
    findall(Name/Arity,
            ( '$member'(Name/Arity, Tables),
              sortal_database:extend(Name, Arity),
              functor(Head, Name, Arity),
              \+ predicate_property(user:Head, tabled) ),
            All),
    sort(All, New).

%!  with_changes(+Stamp, +Changes, +Goal, -Work) is semidet.
%
%   Goal holds once, in Work inferences. Work is `stale` if the theory of that stamp has been lost.

with_changes(Stamp, Changes, Goal, Work) :-
    nb_current(sortal_trial_theory, Stamp),
    nb_current(sortal_trial_examples, _),
    !,
    statistics(inferences, Start),
    findall(rewritten(Name, Arity, Number, Term),
            ( '$member'(rewrite(Name, Arity, Number, Text), Changes), text_term(Text, Term) ),
            Terms),
    findall(Table, '$member'(rewritten(_, _, _, (:- table(Table))), Terms), Wanted),
    new_tables(Wanted, Tables),
    sortal_sandbox:guarded(user:Goal, Guarded),
    setup_call_cleanup(
        ( forall('$member'(Table, Tables), table(user:Table)), limit_sizes(Changes, Flags) ),
        snapshot(( changed(Changes, Terms), abolish_all_tables, once(Guarded) )),
        ( abolish_all_tables,
          forall('$member'(Table, Tables), untable(user:Table)),
          forall('$member'(Flag-Old, Flags), set_prolog_flag(Flag, Old)) )),
    statistics(inferences, End),
    Work is End - Start.
with_changes(_, _, _, stale).

% A wrong edit may make a tabled goal or a number grow at each call, which takes few inferences.
limit_sizes([], []).
limit_sizes([_|_], Flags) :-
    nb_getval(sortal_trial_cells, Cells),
    findall(Flag-Old,
            ( '$member'(Flag-Most, [max_table_subgoal_size-Cells, max_integer_size-10_000]),
              ( current_prolog_flag(Flag, Old) -> true ; Old = infinite ),
              catch(set_prolog_flag(Flag, Most), error(_, _), fail) ),
            Flags).

text_term(Text, Term) :-
    sortal_source:read_terms(Text, Terms, Problems),
    ( Problems = [[_, Message|_]|_] -> sortal_wire:refuse(Message) ; true ),
    '$member'(_-Read, Terms),
    ( subsumes_term((_ --> _), Read) -> dcg_translate_rule(Read, Term) ; Term = Read ).

changed(Changes, Terms) :-
    forall(( '$member'(Change, Changes), Change = define(_, _, _) ), change(Change, [])),
    findall(Name/Arity-Number,
            ( '$member'(rewrite(Name, Arity, Number, _), Changes), Number > 0 ),
            Places),
    findall(Predicate, '$member'(Predicate-_, Places), All),
    sort(All, Predicates),
    forall('$member'(Predicate, Predicates), change(rewrite(Predicate, Places), Terms)),
    forall(added_elsewhere(Terms, Clause), add(Clause)).

added_elsewhere(Terms, Clause) :-
    '$member'(rewritten(Name, Arity, _, Clause), Terms),
    sortal_database:clause_predicate(Clause, OwnName, OwnArity),
    OwnName/OwnArity \== Name/Arity.

change(define(Name, Arity, Clauses), _) :-
    without_clauses(Name, Arity, _),
    forall('$member'(Clause, Clauses), add(Clause)).
change(rewrite(Name/Arity, Places), Terms) :-
    without_clauses(Name, Arity, Old),
    rewrite(Old, 1, Name/Arity, Places, Terms).

rewrite([], _, _, _, _).
rewrite([Old|Clauses], Number, Name/Arity, Places, Terms) :-
    (   memberchk(Name/Arity-Number, Places)
    ->  forall(( '$member'(rewritten(Name, Arity, Number, New), Terms),
                 sortal_database:clause_predicate(New, Name, Arity) ),
               add(New))
    ;   assertz(user:Old)
    ),
    Next is Number + 1,
    rewrite(Clauses, Next, Name/Arity, Places, Terms).

without_clauses(Name, Arity, Clauses) :-
    functor(Head, Name, Arity),
    sortal_sandbox:definable(Head),
    findall((Head :- Body), retract(user:(Head :- Body)), Clauses).

add(Clause) :-
    sortal_sandbox:admitted(user:Clause, Guarded),
    assertz(Guarded).

goal(Example, Guarded) :-
    (   integer(Example)
    ->  nb_getval(sortal_trial_examples, Examples),
        arg(Example, Examples, Goal)
    ;   Goal = Example
    ),
    sortal_sandbox:guarded(user:Goal, Guarded).

% The letter is p (proved), f (failed), l (limit) or e (error).
status(Example, Limit, Letter, Spent) :-
    goal(Example, Goal),
    sortal_judging:status(Goal, Limit, Status, Spent),
    ( Status = threw(_) -> Letter = e ; Letter = Status ).

%!  statuses(+Examples, +Limit, -Letters, -Most) is det.
%
%   Most is the most inferences that an example took to finish. A theory that loops would spend the
%   whole limit on each example, so after two have passed it, the others get a lower one.

statuses(Examples, Limit, Letters, Most) :-
    statuses(Examples, Limit, 0, 0, Most, Chars),
    atom_chars(Letters, Chars).

statuses([], _, _, Most, Most, []).
statuses([Example|Examples], Limit, Overruns0, Most0, Most, [Letter|Letters]) :-
    next_status(Example, Limit, Letter, Overruns0-Most0, Overruns-Most1),
    statuses(Examples, Limit, Overruns, Most1, Most, Letters).

next_status(Example, Limit, Letter, Overruns0-Most0, Overruns-Most) :-
    ( Overruns0 < 2 -> Own = Limit ; lower_limit(Most0, Limit, Own) ),
    status(Example, Own, Letter, Spent),
    counted(Letter, Spent, Overruns0, Overruns, Most0, Most).

lower_limit(Most, Limit, Lower) :-
    Lower is min(Limit, 3000 + 30 * Most).

counted(l, _, Overruns0, Overruns, Most, Most) :-
    !,
    Overruns is Overruns0 + 1.
counted(_, Spent, Overruns, Overruns, Most0, Most) :-
    Most is max(Most0, Spent).

%!  screen(+Examples, +Settings, -Result) is det.
%
%   Run examples only for as long as the theory may be an improvement. Settings is
%
%       settings(First, Positives, Weights, Bound, Most, Limit, Allowed)
%
%   The examples up to number Positives should be proved. Weights is Positive-Negative. It stops if
%   the First examples are all wrong, or the weight of the errors passes Bound, or more than Allowed
%   examples pass a limit that grows with Most. Result is [Tried, Error, Errors, Overruns].

screen(Examples, Settings, [Tried, Error, Errors, Overruns]) :-
    arg(5, Settings, Most),
    screen(Examples, Settings, Most, run(0, 0, 0, 0), run(Tried, Error, Errors, Overruns)).

screen([Example|Examples], Settings, Most0, run(Tried0, Error0, Errors0, Overruns0), Run) :-
    Settings = settings(First, Positives, Positive-Negative, Bound, _, Limit, Allowed),
    Overruns0 =< Allowed,
    ( Errors0 =:= Tried0 -> Tried0 < First ; Error0 =< Bound ),
    !,
    lower_limit(Most0, Limit, Lower),
    status(Example, Lower, Letter, Spent),
    counted(Letter, Spent, Overruns0, Overruns, Most0, Most),
    ( Example =< Positives -> Right = p, Weight = Positive ; Right = f, Weight = Negative ),
    (   Letter == Right
    ->  Error = Error0, Errors = Errors0
    ;   Error is Error0 + Weight, Errors is Errors0 + 1
    ),
    Tried is Tried0 + 1,
    screen(Examples, Settings, Most, run(Tried, Error, Errors, Overruns), Run).
screen(_, _, _, Run, Run).

%!  noted(+Examples, +Limit, -Notes) is det.
%
%   Notes has, for each example, the ground terms that its proof passes to note/1.

noted(Examples, Limit, Notes) :-
    noted(Examples, Limit, 0, 0, Notes).

noted([], _, _, _, []).
noted([Example|Examples], Limit, Overruns0, Most0, [Terms|Notes]) :-
    next_status(Example, Limit, _, Overruns0-Most0, Overruns-Most),
    notes(Terms),
    noted(Examples, Limit, Overruns, Most, Notes).

note(Term) :-
    ( ground(Term) -> assertz(seen(Term)) ; true ).

notes(Terms) :-
    findall(Term, retract(seen(Term)), All),
    sort(All, Terms).
