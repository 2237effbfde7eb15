:- module(sortal_server, [serve/2]).
:- set_module(base(system)).
:- use_module(database).
:- use_module(loader).
:- use_module(problems).
:- use_module(reader).
:- use_module(sandbox).
:- use_module(solver).
:- use_module(wire).

/** <module> The one entry point of a worker

A worker holds one knowledge base, in the module `user` as in plain swipl. Sortal's own modules
have `system` as their base, so nothing that a program defines or declares reaches them.

Each request ends in ok(Result) or a problem/4. Before that may come need/3, which is answered
by the text of the file, warning/3, and the outcome/2 of each row of a batch.
*/

%!  serve(+RequestFile, +ReplyFile)
%
%   Answer requests until the process is killed.

serve(RequestFile, ReplyFile) :-
    open_channel(RequestFile, ReplyFile),
    abolish(user:pyrun/2),
    set_prolog_flag(encoding, utf8),
    set_prolog_flag(debug_on_error, false),
    set_stream(user_output, encoding(utf8)),
    set_stream(user_error, encoding(utf8)),
    prompt(_, ''),
    at_halt(report(sortal_halt)),
    send(ok([])),
    repeat,
    catch(answer, Error, report(Error)),
    fail.

answer :-
    set_prolog_flag(stack_limit, 1_073_741_824),
    receive(Request),
    (   request(Request, Result)
    ->  catch(flush_output(user_output), _, true),
        send(ok(Result))
    ;   refuse('SWI-Prolog could not carry out the request')
    ).

report(Error) :-
    problem(Error, Problem),
    send(Problem).

request(with_stack(Bytes, Request), Result) :-
    set_prolog_flag(stack_limit, Bytes),
    request(Request, Result).
request(sandbox, []) :-
    enter_sandbox,
    watch_sandboxed.
request(support(File), []) :-
    load_support(File).
request(read_program(Text, Operators), Terms) :-
    read_program(Text, Operators, Terms).
request(read_one(Text, Operators), Term) :-
    read_one(Text, Operators, Term).
request(load(Source, Text), []) :-
    load_source(Source, Text).
request(add_text(Source, Text), []) :-
    with_full_stop(Text, user, Program),
    load_source(Source, Program).
request(add(Clauses), []) :-
    add_clauses(Clauses).
request(add_facts(Name, Arity, Rows), []) :-
    add_facts(Name, Arity, Rows).
request(retract(Source, Parameters), Count) :-
    source_term(Source, Parameters, Pattern, _),
    retract_clauses(Pattern, Count).
request(defines(Name, Arity), Answer) :-
    ( callable_predicate(Name, Arity) -> Answer = yes ; Answer = no ).
request(can_define(Name, Arity), Answer) :-
    ( reserved(Name, Arity) -> Answer = no ; Answer = yes ).
request(predicates, Rows) :-
    findall([Name, Arity, Clauses], own_predicate(Name, Arity, Clauses), Rows).
request(query(Source, Parameters, Trust, Limits), [Names, Outcome]) :-
    source_term(Source, Parameters, Goal, Bindings),
    query(Goal, Bindings, Trust, Limits, Names, Outcome).
request(solve_each(Call, Limits, Rows), []) :-
    solve_each(Call, Limits, Rows).

source_term(term(Term, Bindings), Parameters, Term, Bindings) :-
    bind(Parameters, Bindings).
source_term(text(Text), Parameters, Term, Bindings) :-
    text_term(Text, user, Written, Bindings),
    (   subsumes_term((?- _), Written)
    ->  Written = (?- Term)
    ;   Term = Written
    ),
    bind(Parameters, Bindings).

bind([], _).
bind([Name = Value|Parameters], Bindings) :-
    (   memberchk(Name = Variable, Bindings)
    ->  Variable = Value
    ;   format(atom(Message), 'the goal has no variable named ~w', [Name]),
        refuse(Message)
    ),
    bind(Parameters, Bindings).
