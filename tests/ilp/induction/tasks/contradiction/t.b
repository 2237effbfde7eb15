:- modeh(1,len(+l,-n)). :- modeb(1,tl(+l,-l)). :- modeb(1,len(+l,-n)). :- modeb(1,inc(+n,-n)). :- modeb(1,nil(+l)). :- modeb(1,zero(-n)).
tl([_|T],T). nil([]). zero(0).
inc(A,B) :- B is A+1.
