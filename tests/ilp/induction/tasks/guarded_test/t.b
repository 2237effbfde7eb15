:- modeh(1,p(+t)). :- modeb(1,big(+t)). :- modeb(1,num(+t)).
big(X) :- X > 10.
num(X) :- number(X).
