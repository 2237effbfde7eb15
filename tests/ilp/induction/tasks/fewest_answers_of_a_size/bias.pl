enable_recursion. max_vars(4). max_body(4). max_clauses(2).
head_pred(twice,2). type(twice,(list,item)). direction(twice,(in,out)).
body_pred(head,2). type(head,(list,item)). direction(head,(in,out)).
body_pred(tail,2). type(tail,(list,list)). direction(tail,(in,out)).
body_pred(element,2). type(element,(list,item)). direction(element,(in,out)).
