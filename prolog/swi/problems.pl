:- module(sortal_problems, [problem/2, message_text/2, source_place/2]).
:- set_module(base(system)).
:- use_module(database).
:- use_module(sandbox).

/** <module> Exceptions and messages, in the form that Python reports them */

%!  problem(+Error, -Problem) is det.
%
%   True when Problem is problem(Kind, Message, File, Line) for the exception Error. Kind is
%   `error`, `halt`, `stack`, or unknown(Name, Arity, Known). An unknown File or Line is `[]`.

problem(sortal_problem(Problem), Problem) :-
    !.
problem(Error, problem(Kind, Message, File, Line)) :-
    kind(Error, Kind),
    message_text(Error, Message),
    (   subsumes_term(error(syntax_error(_), file(_, _, _, _)), Error)
    ->  Error = error(_, file(File, Line, _, _))
    ;   subsumes_term(error(syntax_error(_), stream(_, _, _, _)), Error)
    ->  Error = error(_, stream(_, Line, _, _)),
        source_place(File, _)
    ;   subsumes_term(initialization_error(_, _, _:_), Error)
    ->  Error = initialization_error(_, _, File:Line)
    ;   source_place(File, Line)
    ).

%!  source_place(-File, -Line) is det.
%
%   True when the term being loaded starts at Line of File. Some errors leave the loader before
%   they are reported, so it keeps its last place in a global variable.

source_place(File, Line) :-
    source_location(File, Line),
    !.
source_place(File, Line) :-
    nb_current(sortal_place, File:Line),
    !.
source_place([], []).

kind(Error, halt) :-
    ( Error == sortal_halt ; Error == '$aborted' ; subsumes_term(unwind(_), Error) ),
    !.
kind(Error, stack) :-
    subsumes_term(error(resource_error(_), _), Error),
    !.
kind(Error, unknown(Name, Arity, Known)) :-
    unknown_predicate(Error, Name, Arity),
    !,
    findall([N, A], ( own_predicate(N, A, _) ; current_predicate(system:Name/A), N = Name ), Known).
kind(_, error).

unknown_predicate(error(existence_error(procedure, Culprit), _), Name, Arity) :-
    ground(Culprit),
    strip_module(Culprit, _, Name/Arity).

%!  message_text(+Term, -Text:atom) is det.
%
%   True when Text puts an exception or a message in at most 300 characters.

message_text(Term, Text) :-
    catch(words(Term, Words), _, Words = 'an error that cannot be printed'),
    (   sub_atom(Words, 0, 300, _, Start)
    ->  atom_concat(Start, ' ...', Long)
    ;   Long = Words
    ),
    normalize_space(atom(Text), Long).

words(sortal(Words), Words) :-
    atomic(Words),
    !.
words(sortal_halt, 'the program called halt') :-
    !.
words(Error, Words) :-
    unknown_predicate(Error, Name, Arity),
    !,
    format(atom(Words), 'unknown predicate ~q/~w', [Name, Arity]).
words(initialization_error(_, Error, _), Words) :-
    !,
    words(Error, Words).
words(error(resource_error(_), _), 'the stack or memory limit was reached') :-
    !.
words(Ball, Words) :-
    sandboxed,
    may_call(Ball),
    !,
    uncaught(Ball, Words).
words(error(Formal, Context), Words) :-
    !,
    (   subsumes_term(context(system:_, _), Context)
    ->  message_to_string(error(Formal, Context), Words)
    ;   message_to_string(error(Formal, _), Words)
    ).
words(Message, Words) :-
    message_to_string(Message, Words),
    \+ sub_string(Words, 0, _, _, "Unknown message"),
    !.
words(Ball, Words) :-
    uncaught(Ball, Words).

uncaught(Ball, Words) :-
    format(atom(Words), 'uncaught exception ~W', [Ball, [quoted(true), max_depth(10)]]).

% A message may hold a format, and some of a format's directives call goals.
may_call(Term), cyclic_term(Term) => true.
may_call(Term), compound(Term) => arg(_, Term, Part), may_call(Part), !.
may_call(Term), ( atom(Term) ; string(Term) ) => once(sub_atom(Term, _, _, _, ~)).
may_call(Term) => Term == 0'~.
