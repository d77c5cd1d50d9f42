"""Results for people and spreadsheets: the HTML report of runs, and the CSV of an evaluation."""
