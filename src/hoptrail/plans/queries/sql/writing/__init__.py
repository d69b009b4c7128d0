"""Write a plan as SQL on the database that its graph came from. `writer` is the way in."""
