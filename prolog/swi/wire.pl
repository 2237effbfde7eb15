:- module(sortal_wire,
          [ open_channel/2, receive/1, send/1, name_variables/2, portable/2, refuse/1 ]).
:- set_module(base(system)).

/** <module> The worker's end of the two pipes

wire.py describes the format. A variable is sent under the name in its attribute.
*/

:- dynamic channel/2.

%!  open_channel(+RequestFile, +ReplyFile) is det.

open_channel(RequestFile, ReplyFile) :-
    open(RequestFile, read, In, [encoding(octet), bom(false)]),
    set_stream(In, record_position(false)),
    open(ReplyFile, append, Out, [encoding(utf8), newline(posix)]),
    assertz(channel(In, Out)).

%!  receive(-Request) is det.

receive(Request) :-
    channel(In, _),
    read_term(In, Request, [module(sortal_wire)]).

%!  send(+Reply) is det.

send(Reply) :-
    channel(_, Out),
    put_term(Reply, 10_000, Out),
    format(Out, '.~n', []),
    flush_output(Out).

put_term(Term, Room, Out) :-
    (   atom(Term)
    ->  put_text(Term, Out)
    ;   integer(Term)
    ->  format(Out, 'i~16r~n', [Term])
    ;   var(Term)
    ->  ( get_attr(Term, sortal_wire, Name) -> true ; Name = '_' ),
        format(Out, 'v~a~n', [Name])
    ;   Room =:= 0
    ->  refuse('a term is nested more than 10,000 deep')
    ;   is_list(Term)
    ->  put_terms(Term, Room, Out, 0, Length),
        format(Out, 'l~d~n', [Length])
    ;   is_dict(Term)
    ->  refuse('dicts are not supported: turn them into pairs with dict_pairs/3')
    ;   compound(Term)
    ->  compound_name_arguments(Term, Name, Arguments),
        put_terms(Arguments, Room, Out, 0, Arity),
        put_text(Name, Out),
        format(Out, 'c~d~n', [Arity])
    ;   put_constant(Term, Out)
    ).

put_terms([], _, _, Count, Count).
put_terms([Term|Terms], Room, Out, Count0, Count) :-
    succ(Inside, Room),
    put_term(Term, Inside, Out),
    succ(Count0, Count1),
    put_terms(Terms, Room, Out, Count1, Count).

put_constant(Float, Out) :-
    float(Float),
    !,
    format(Out, 'f~17g~n', [Float]).
put_constant(String, Out) :-
    string(String),
    !,
    put_text(String, Out),
    format(Out, 's~n', []).
put_constant(Rational, Out) :-
    rational(Rational, Numerator, Denominator),
    !,
    format(Out, 'r~16r/~16r~n', [Numerator, Denominator]).
put_constant(Blob, Out) :-
    put_text(Blob, Out).

put_text(Text, Out) :-
    (   atom(Text)
    ->  Plain = Text
    ;   format(string(Plain), '~w', [Text])
    ),
    (   sub_atom_icasechk(Plain, _, '\n')
    ->  atom_codes(Plain, Codes),
        atomic_list_concat(Codes, ',', Numbers),
        format(Out, 'x~a~n', [Numbers])
    ;   format(Out, 'a~w~n', [Plain])
    ).

%!  name_variables(+Term, +Prefix) is det.
%
%   Name the variables of Term that have no name yet Prefix1, Prefix2 and so on.

name_variables(Term, Prefix) :-
    term_variables(Term, Variables),
    name_variables(Variables, Prefix, 1).

name_variables([], _, _).
name_variables([Variable|Variables], Prefix, Number) :-
    (   attvar(Variable)
    ->  Next = Number
    ;   atom_concat(Prefix, Number, Name),
        put_attr(Variable, sortal_wire, Name),
        succ(Number, Next)
    ),
    name_variables(Variables, Prefix, Next).

%!  portable(+Answer, -Copy) is det.
%
%   True when Copy is Answer without its constraints, and with its variables named.

portable(Answer, Copy) :-
    (   cyclic_term(Answer)
    ->  refuse('an answer is a cyclic term')
    ;   ground(Answer)
    ->  Copy = Answer
    ;   copy_term_nat(Answer, Copy),
        name_variables(Copy, '_G')
    ).

%!  refuse(+Message)
%
%   End the request with an error in Sortal's own words.

refuse(Message) :-
    throw(sortal(Message)).
