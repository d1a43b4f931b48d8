"""Documents, reports and the manual's generated pages."""
