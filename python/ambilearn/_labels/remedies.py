"""What to do when several sources have labelled each row. Every message takes it from here."""

SEVERAL_COLUMNS = "If several columns each give an opinion, pass them all to --vote-columns."
SEVERAL_ROWS = (
    "If such rows are opinions about one item, pass --task votes; if they are its "
    "instances, pass the column to --bag."
)
