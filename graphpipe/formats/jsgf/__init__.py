"""JSGF, the Java Speech Grammar Format."""
