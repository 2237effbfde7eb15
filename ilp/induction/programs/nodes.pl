:- module(sortal_nodes, [begin/4, refine/4, program_clauses/2]).
:- set_module(base(system)).
:- set_prolog_flag(optimise, true).
:- use_module(clauses, [is_witness/2]).
:- use_module(coverage).
:- use_module(interpreter, [set_given/1]).
:- use_module(language).
:- use_module(refinement).

/** <module> The programs that the search has made, kept under numbers

Python chooses which program to refine next, and gets a report of each refinement:

    [Number, Size, Clauses, Room, Inventions, Undefined, Resolution, Coverage]

Room is the most literals that one of its clauses can gain. Inventions counts its invented
predicates, and Undefined those that have no clause yet. A program with any of those is not run.
*/

:- dynamic stored/3, witnesses/2, report/1.

%!  begin(+Declarations, +Positives, +Negatives, -Report) is det.
%
%   Start a search. Report is that of the empty program.

begin(Declarations, Positives, Negatives, Report) :-
    retractall(stored(_, _, _)),
    retractall(witnesses(_, _)),
    flag(sortal_programs, _, 0),
    set_language(Declarations),
    findall(Target, setting(target, Target), Targets),
    set_given(Targets),
    set_examples(Positives, Negatives),
    trie_new(Seen),
    nb_setval(sortal_seen, Seen),
    set_breadth(all),
    offer(program([], [], plain), job(0, none-_, 1_000_000_000, inf)),
    retract(report(Report)).

%!  refine(+Requests, +Work, +Seconds, -Results) is det.
%
%   Results has [Reports, Inferences, Ending, IsLast, Omission] for the first of Requests, and for
%   as many more as were started within Work inferences. A request is
%
%       request(Number, Operator, Breadth, Inferences, Tag, Bound, Misses)
%
%   Ending is `unfinished` after Inferences, and otherwise `finished` or `postponed`. A refinement
%   is reported once for each Tag, and only if it is smaller than Bound. If it has no room for
%   another clause, it may miss Misses positives. IsLast is true if more literals would add nothing.
%   Omission is `none`, or says why some refinement has been left out.

refine(Requests, Work, Seconds, Results) :-
    statistics(inferences, Start),
    get_time(Now),
    Last is Start + Work,
    Deadline is Now + Seconds,
    setting(term_cells, Cells),
    Flags = [max_integer_size-10_000, max_table_subgoal_size-Cells, max_table_answer_size-Cells],
    setup_call_cleanup(set_flags(Flags, Before),
                       results(Requests, Last, Deadline, Results),
                       set_flags(Before, _)).

% A wrong program may double a number or a term at each call, which takes few inferences.
set_flags([], []).
set_flags([Flag-Value|Flags], [Flag-Old|Before]) :-
    ( current_prolog_flag(Flag, Old) -> true ; Old = infinite ),
    catch(set_prolog_flag(Flag, Value), error(_, _), true),
    set_flags(Flags, Before).

results([], _, _, []).
results([Request|Requests], Last, Deadline, [[Reports, Spent, Ending, IsLast, Omission]|Results]) :-
    Request = request(Number, Operator, Breadth, Inferences, Tag, Bound, Misses),
    set_breadth(Breadth),
    stored(Number, Stored, Coverage),
    with_witnesses(Stored, Program),
    statistics(inferences, Start),
    Stop is Start + Inferences,
    begin_step(Stop, Deadline),
    unchanged(Operator, Coverage, Unchanged),
    catch(( forall(refinement(Operator, Program, Refined),
                   offer(Refined, job(Tag, Unchanged, Misses, Bound))),
            ( postponed -> Ending = postponed ; Ending = finished ) ),
          sortal_unfinished,
          Ending = unfinished),
    findall(Report, retract(report(Report)), Reports),
    ( Operator = prove(_, _), \+ size_reached -> IsLast = true ; IsLast = false ),
    ( incomplete(Reason) -> Omission = Reason ; Omission = none ),
    statistics(inferences, End),
    Spent is End - Start,
    ( End < Last -> results(Requests, Last, Deadline, Results) ; Results = [] ).

% A new clause keeps every example proved that was, and a new literal keeps every one unproved.
unchanged(Operator, Coverage, Kept-Codes) :-
    ( Coverage == "?" -> true ; string_codes(Coverage, Codes) ),
    ( ( Operator = exclude(_, _) ; Operator == guard ) -> Kept = 0'0 ; Kept = 0'1 ).

% Keep and report a program, unless it was made before or cannot lead anywhere.
offer(Program, job(Tag, Unchanged, Misses, Bound)) :-
    Program = program(Clauses, Invented, Resolution0),
    measures(Clauses, 0, Size, 0, Room),
    length(Clauses, Count),
    undefined(Invented, Clauses, Names),
    length(Names, Undefined),
    Size + Undefined < Bound,
    \+ ( setting(max_clauses, Most), Count + Undefined > Most ),
    \+ ignores_invented(Clauses, Invented),
    without_witnesses(Clauses, Stored, Keys),
    msort(Keys, Key),
    nb_getval(sortal_seen, Seen),
    variant_sha1(Tag-Resolution0-Invented-Key, Digest),
    trie_insert(Seen, Digest),
    (   \+ setting(separable, true), ( setting(max_clauses, Count) ; Size + 1 >= Bound )
    ->  Allowed = Misses-false
    ;   Allowed = Misses-true
    ),
    (   Undefined > 0
    ->  Resolution = Resolution0, Coverage = "?"
    ;   coverage(Clauses, Resolution0, Unchanged, Allowed, Resolution, Coverage)
    ),
    !,
    flag(sortal_programs, Number, Number + 1),
    assertz(stored(Number, program(Stored, Invented, Resolution), Coverage)),
    length(Invented, Inventions),
    assertz(report([Number, Size, Count, Room, Inventions, Undefined, Resolution, Coverage])).
offer(_, _).

% The first literals of a target must call a predicate that was invented ahead of them.
ignores_invented(Clauses, Invented) :-
    '$last'(Invented, Name-_),
    '$member'(clause(Head, _, [_|_], _), Clauses),
    \+ functor(Head, Name, _),
    \+ ( '$member'(clause(Caller, _, Body, _), Clauses),
         \+ functor(Caller, Name, _),
         memberchk(literal(Name/_, _, _, _, _), Body) ).

measures([], Size, Size, Room, Room).
measures([clause(_, _, Body, _)|Clauses], Size0, Size, Room0, Room) :-
    length(Body, Length),
    setting(max_body, MaxBody),
    Size1 is Size0 + Length + 1,
    Room1 is max(Room0, MaxBody - Length),
    measures(Clauses, Size1, Size, Room1, Room).

% A stored clause has a digest in place of its witnesses, which many clauses share.
without_witnesses([], [], []).
without_witnesses([Clause|Clauses], [clause(Head, Arguments, Body, Digest)|Stored], [Key|Keys]) :-
    Clause = clause(Head, Arguments, Body, Calls),
    (   setting(separable, true)
    ->  Kept = Calls
    ;   findall(Call, ( '$member'(Call, Calls), \+ \+ is_witness(Clause, Call) ), Kept)
    ),
    variant_sha1(Kept, Digest),
    ( witnesses(Digest, _) -> true ; assertz(witnesses(Digest, Kept)) ),
    steps(Body, Steps),
    variant_sha1(Head-Steps-Digest, Key),
    without_witnesses(Clauses, Stored, Keys).

with_witnesses(program(Stored, Invented, Resolution), program(Clauses, Invented, Resolution)) :-
    findall(clause(Head, Arguments, Body, Calls),
            ( '$member'(clause(Head, Arguments, Body, Digest), Stored), witnesses(Digest, Calls) ),
            Clauses).

%!  program_clauses(+Number, -Clauses) is det.
%
%   Clauses has [Head, Goals, Types] for each clause, the latest first. Types has [Variable, Type].

program_clauses(Number, Clauses) :-
    stored(Number, program(Stored, _, _), _),
    findall([Head, Goals, Types],
            ( '$member'(clause(Head, Arguments, Body, _), Stored),
              shown(Body, Goals, Inner),
              '$append'(Arguments, Inner, All),
              typed_variables(All, Types) ),
            Clauses).

shown([], [], []).
shown([literal(_, Goal, _, _, Arguments)|Body], [Goal|Goals], All) :-
    '$append'(Arguments, Rest, All),
    shown(Body, Goals, Rest).

typed_variables([], []).
typed_variables([a(_, Type, X)|Arguments], [[X, Type]|Types]) :-
    typed_variables(Arguments, Types).
