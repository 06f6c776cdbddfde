"""The Hough forest of Gall and Lempitsky (2009), with the votes of Barinova et al. (2010).

cells --describe--> patches --trees--> leaves --2.8, 2.9--> votes --2.10--> candidates
"""

from dpm.hough.forest import Forest as Forest
