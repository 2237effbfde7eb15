:- module(sortal_judging, [judge/6]).
:- set_module(base(system)).

/** <module> Running a theory beside the background knowledge, and then removing it */

%!  judge(+Clauses, +Inferences, +Seconds, +Examples, -Letters, -Messages) is det.
%
%   True when Letters has p (proved), f (failed), l (limit) or e (error) for each of Examples that
%   was started within Seconds, and Messages has a text for each error. Among Clauses may be the
%   directives `:- table Name/Arity` and `:- dynamic Name/Arity`.

judge(Clauses, Inferences, Seconds, Given, Letters, Messages) :-
    get_time(Now),
    Deadline is Now + Seconds,
    findall(Name/Arity, new_predicate(Clauses, Name, Arity), New),
    findall(Name/Arity, new_table(Clauses, Name, Arity), Tables0),
    sort(Tables0, Tables),
    setup_call_cleanup(
        add(Clauses, Tables, References),
        ( sortal_sandbox:guarded_all(Given, Examples),
          statuses(Examples, Inferences, Deadline, Statuses, Messages) ),
        remove(References, Tables, New)),
    atom_chars(Letters, Statuses).

new_predicate(Clauses, Name, Arity) :-
    '$member'(Clause, Clauses),
    ( sortal_database:clause_predicate(Clause, Name, Arity) ; declares(Clause, Name, Arity) ),
    \+ sortal_database:declared(Name, Arity),
    \+ sortal_database:own_predicate(Name, Arity, _).

declares((:- Directive), Name, Arity) :-
    arg(1, Directive, Name/Arity).

new_table(Clauses, Name, Arity) :-
    '$member'((:- table(Name/Arity)), Clauses),
    functor(Head, Name, Arity),
    \+ ( current_predicate(user:Name/Arity), predicate_property(user:Head, tabled) ).

add(Clauses, Tables, References) :-
    forall(( '$member'(Clause, Clauses), declares(Clause, Name, Arity) ),
           sortal_database:extend(Name, Arity)),
    findall(Clause,
            ( '$member'(Clause, Clauses),
              sortal_database:clause_predicate(Clause, Name, Arity),
              sortal_database:extend(Name, Arity)
            ),
            Own),
    findall(Safe, ( '$member'(Clause, Own), sortal_sandbox:admitted(user:Clause, Safe) ), All),
    findall(Reference, ( '$member'(Safe, All), assertz(Safe, Reference) ), References),
    forall('$member'(Table, Tables), table(user:Table)),
    abolish_all_tables.

remove(References, Tables, New) :-
    forall('$member'(Table, Tables), untable(user:Table)),
    forall('$member'(Reference, References), ignore(catch(erase(Reference), _, true))),
    forall('$member'(Name/Arity, New),
           ( abolish(user:Name/Arity), retractall(sortal_database:declared(Name, Arity)) )),
    abolish_all_tables.

statuses([], _, _, [], []).
statuses([Example|Examples], Inferences, Deadline, [Status|Statuses], Messages) :-
    status(user:Example, Inferences, Found, _),
    (   Found = threw(Error)
    ->  sortal_problems:problem(Error, problem(_, Message, _, _)),
        Status = e,
        Messages = [Message|Rest]
    ;   Status = Found,
        Messages = Rest
    ),
    (   get_time(Now),
        Now < Deadline
    ->  statuses(Examples, Inferences, Deadline, Statuses, Rest)
    ;   Statuses = [],
        Rest = []
    ).

% Status is p, f, l or threw(Error), and Spent is the number of inferences.
status(Goal, Inferences, Status, Spent) :-
    sortal_solver:inferences(Start),
    (   catch(call_with_inference_limit(Goal, Inferences, Result), Error, true)
    ->  Found = p
    ;   Found = f
    ),
    sortal_solver:inferences(End),
    Spent is End - Start,
    (   ( Result == inference_limit_exceeded ; Spent > Inferences )
    ->  Status = l  % A catch-all in the program can swallow the signal, but not the count.
    ;   var(Error)
    ->  Status = Found
    ;   subsumes_term(error(resource_error(_), _), Error)
    ->  Status = l
    ;   Status = threw(Error)
    ).
