"""Operations on whole graphs that formats and stages share."""
