"""What to do when several sources have labelled each row. Every message takes it from here."""

SEVERAL_COLUMNS = (
    "If several columns each give an opinion, join them into one column of candidates, such as "
    "cat|dog, or pass one to --labels and the others to --ignore."
)
SEVERAL_ROWS = (
    "If such rows are opinions about one item, join them into one row of candidates, such as "
    "cat|dog; if they are its instances, pass the column to --bag."
)
