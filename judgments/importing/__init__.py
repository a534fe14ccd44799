"""From researchers' tables to stimuli and ratings. Pure: nothing here touches the database."""
