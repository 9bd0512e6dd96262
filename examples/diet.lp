\ Grams a day of three nutrients: at most 2,000 kcal, and at most twice as much starch as protein
Minimize
 nothing: 0 protein
Subject To
 energy: 4 protein + 9 fat + 4 starch <= 2000
 balance: starch - 2 protein <= 0
End
