len([a],1).
len([a,b],2).
len([a,b,c],3).
len([],0).
len([a,b,c,d,e],5).
