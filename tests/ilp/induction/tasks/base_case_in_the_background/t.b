:- modeh(1,len(+l,-n)). :- modeb(1,tl(+l,-l)). :- modeb(1,len(+l,-n)). :- modeb(1,inc(+n,-n)).
len([],0).
tl([_|T],T).
inc(A,B) :- B is A+1.
