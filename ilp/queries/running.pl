:- module(sortal_running, [begin/0, new_answer/1, emit/1, flush/0]).
:- set_module(base(system)).
:- import(sortal_wire:send/1), import(sortal_wire:receive/1), import(sortal_wire:portable/2).

/** <module> A goal that reports to Python while it runs

running.py is the other end. Ten times a second, a timer makes the goal send the answers that it
holds, even if there are none. Python replies `go` or `stop`, so it can end a goal without killing
the worker.
*/

most_held(1000).  % Answers.
period(0.1).      % Seconds.

%!  begin is det.
%
%   Report until the goal that follows has no more answers.

begin :-
    held(_),
    trie_new(Seen),
    b_setval(sortal_seen, Seen),
    arm.

arm :-
    sig_atomic(( flag(sortal_armed, Was, 1), ( Was == 1 -> true ; start_timer ) )).

start_timer :-
    thread_self(Thread),
    (   is_thread(sortal_timer)
    ->  true
    ;   thread_create(timer, _, [alias(sortal_timer), detached(true)])
    ),
    thread_send_message(sortal_timer, Thread).

timer :-
    repeat,
    thread_get_message(Thread),
    period(Seconds),
    sleep(Seconds),
    set_flag(sortal_armed, 0),
    thread_signal(Thread, sortal_running:tick),
    fail.

% Backtracking out of the goal unsets the variable, so a late tick does nothing.
tick :-
    (   nb_current(sortal_seen, Seen), is_trie(Seen)
    ->  call_cleanup(report, arm)
    ;   true
    ).

%!  new_answer(+Answer) is semidet.
%
%   True when the goal has had no variant of Answer yet, constraints apart.

new_answer(Answer) :-
    new_answer(Answer, _).

new_answer(Answer, Portable) :-
    portable(Answer, Portable),
    copy_term_nat(Portable, Plain),
    b_getval(sortal_seen, Seen),
    trie_insert(Seen, Plain).

%!  emit(+Answer) is semidet.
%
%   Send Answer with the next report. Fail if it is not new.

emit(Answer) :-
    new_answer(Answer, Portable),
    recordz(sortal_answer, Portable),
    flag(sortal_held, Count, Count + 1),
    ( most_held(Most), Count + 1 >= Most -> report ; true ).

%!  flush is det.
%
%   Send the answers that are still held when the goal ends.

flush :-
    sig_atomic(send_held(_)).

report :-
    sig_atomic(send_held(Reply)),
    ( Reply == stop -> throw(sortal('the goal was stopped')) ; true ).

send_held(Reply) :-
    held(Answers),
    ask(answers(Answers), Reply).

held(Answers) :-
    findall(Answer, ( recorded(sortal_answer, Answer, Record), erase(Record) ), Answers),
    set_flag(sortal_held, 0).

%   ask(+Question, -Reply): Python answers. An engine has its own limits and signals, so that
%   those of the goal never leave a reply unread.

ask(Question, Reply) :-
    engine_create(Received, ( send(call(Question)), receive(Received) ), Engine),
    call_cleanup(engine_next(Engine, Answer), engine_destroy(Engine)),
    Reply = Answer.
