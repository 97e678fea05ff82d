"""What a long prediction job needs: reading ahead, and a journal from which it can resume."""
