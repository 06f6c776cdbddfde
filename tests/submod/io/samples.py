"""One weighted set cover in every format: 1 covers 1 and 2, 2 covers 2 and 3, 3 covers all."""

EDGES = "set,item,cost\n1,1,1\n1,2,1\n2,2,1\n2,3,1\n3,1,5\n3,2,5\n3,3,5\n"
SCP = " 3 3\n 1 1 5\n 2\n 1 3\n 3\n 1 2 3\n 2\n 2 3\n"
RAIL = "3 3\n1 2 1 2\n1 2 2 3\n5 3 1 2 3\n"
PATTERN = (
    "%%MatrixMarket matrix coordinate pattern general\n% a comment\n"
    "3 3 7\n1 1\n1 2\n2 2\n2 3\n3 1\n3 2\n3 3\n"
)
ARRAY = "%%MatrixMarket matrix array real general\n3 3\n1\n0\n1\n1\n1\n1\n0\n1\n1\n"
SYMMETRIC = "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 0.5\n2 1 3\n"
GRAPHML = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="b" for="node" attr.name="bipartite" attr.type="int"><default>1</default></key>
<key id="c" for="node" attr.name="cost" attr.type="double"/>
<graph edgedefault="undirected">
<node id="1"><data key="b">0</data><data key="c">1</data></node>
<node id="2"><data key="b">0</data><data key="c">1</data></node>
<node id="3"><data key="b">0</data><data key="c">5</data></node>
<node id="x"/><node id="y"/><node id="z"/>
<edge source="1" target="x"/><edge source="y" target="1"/>
<edge source="2" target="y"/><edge source="2" target="z"/>
<edge source="3" target="x"/><edge source="3" target="y"/><edge source="3" target="z"/>
</graph></graphml>
"""
MATRIX = ",1,2,3,4,5\n1,1,1,0,0,0\n2,0,1,1,0,0\n3,1,1,1,0,0\n"
