:- module(sortal_stored, [begin/0, stored/2, left_out/3, token_text/3]).
:- set_module(base(system)).

/** <module> Facts that stay in a store until a goal asks for them

stored_relations.py is the other end. A call whose arguments name a document, or a part of one,
fetches from that document. Any other call goes through the documents, a page at a time. What was
fetched is kept until there is too much of it. Dropping it never disturbs a call that is under
way, since that sees the clauses as they were when it began.
*/

:- dynamic relation/5, fetched/5, page/6, reported/3.

most_kept(200_000).
most_patterns(3).   % For one document and predicate. After that all of its facts are fetched.

%!  begin is det.
%
%   Forget the goal before, since the store may have changed.

begin :-
    forget,
    retractall(relation(_, _, _, _, _)),
    sortal_running:ask(relations, Relations),
    forall('$member'([Name, Kinds], Relations), add_relation(Name, Kinds)).

add_relation(Name, Kinds) :-
    length(Kinds, Arity),
    length(Arguments, Arity),
    format(atom(Table), 'kept ~w/~d', [Name, Arity]),
    Kept =.. [Table, _Batch|Arguments],
    succ(Arity, Width),
    dynamic(Table/Width),
    assertz(relation(Name, Arguments, Kinds, Table, Kept)).

%!  stored(+Name, ?Arguments) is nondet.
%
%   True when a store has this fact.

stored(Name, Arguments) :-
    atom(Name),
    is_list(Arguments),
    relation(Name, Arguments, Kinds, Table, Kept),
    !,
    pattern(Kinds, Arguments, Pattern, Document),
    arg(1, Kept, Batch),
    (   var(Document)
    ->  paged(Table, Name, Pattern, [], Batch)
    ;   from_document(Document, Table, Name, Pattern, Batch)
    ),
    call(Kept).

% A pattern has [Atom] for each value that is given, and otherwise []. The kind of a column is d
% for the document, p for a part of it and v for any value.
pattern([], [], [], _).
pattern([Kind|Kinds], [Argument|Arguments], [Wanted|Pattern], Document) :-
    (   Kind == v
    ->  ( atom(Argument) -> Wanted = [Argument] ; Wanted = [] )
    ;   Wanted = [],
        ( ( var(Argument) ; nonvar(Document) ) -> true ; document(Kind, Argument, Document) )
    ),
    pattern(Kinds, Arguments, Pattern, Document).

document(d, Document, Document) :-
    atom(Document).
document(p, Part, Document) :-
    atom(Part),
    atomic_list_concat(Pieces, #, Part),
    (   Pieces = [Document, _]
    ->  true
    ;   '$append'(Front, [_], Pieces)
    ->  atomic_list_concat(Front, #, Document)
    ).

from_document(Document, Table, Name, Pattern, Batch) :-
    (   ( fetched(Document, Table, Pattern, _, Batch) ; fetched(Document, Table, _, all, Batch) )
    ->  true
    ;   findall(x, fetched(Document, Table, _, _, _), Earlier),
        length(Earlier, Count),
        (   most_patterns(Most), Count < Most
        ->  Asked = Pattern, Extent = some
        ;   findall([], '$member'(_, Pattern), Asked), Extent = all
        ),
        sortal_running:ask(document(Name, Asked, Document), Rows),
        keep(Table, Rows, Batch),
        assertz(fetched(Document, Table, Asked, Extent, Batch))
    ).

% A cursor is opaque, but the first is [] and the one after the last is `end`.
paged(Table, Name, Pattern, Cursor, Batch) :-
    term_hash(Pattern-Cursor, Hash),
    (   page(Hash, Table, Pattern, Cursor, This, Next)
    ->  true
    ;   sortal_running:ask(page(Name, Pattern, Cursor), [Rows, Next]),
        keep(Table, Rows, This),
        assertz(page(Hash, Table, Pattern, Cursor, This, Next))
    ),
    (   Next == end
    ->  Batch = This
    ;   ( Batch = This ; paged(Table, Name, Pattern, Next, Batch) )
    ).

keep(Table, Rows, Batch) :-
    length(Rows, Count),
    get_flag(sortal_kept, Before),
    most_kept(Most),
    ( Before > Most -> forget ; true ),
    flag(sortal_kept, Kept, Kept + Count + 1),
    flag(sortal_batch, Batch, Batch + 1),
    forall('$member'(Row, Rows), ( Fact =.. [Table, Batch|Row], assertz(Fact) )).

forget :-
    retractall(fetched(_, _, _, _, _)),
    retractall(page(_, _, _, _, _, _)),
    forall(relation(_, _, _, _, Kept), retractall(Kept)),
    set_flag(sortal_kept, 0).

%!  left_out(+File, +Name, +Arity) is failure.
%!  token_text(+File, ?Thing, ?Text) is failure.
%
%   Tell fact_files.py, once, that a goal asks for facts which a file was written without.

left_out(File, Name, Arity) :-
    \+ reported(File, Name, Arity),
    sortal_running:ask(left_out(File, Name, Arity), _),
    assertz(reported(File, Name, Arity)),
    fail.

token_text(File, Thing, Text) :-
    (   atom(Thing)
    ->  atomic_list_concat(Pieces, #, Thing),
        '$append'([_|_], [Part], Pieces),
        sub_atom(Part, 0, _, _, t)
    ;   var(Thing), var(Text)
    ),
    left_out(File, text, 2).
