"""Projects, their members and roles, and the audit trail."""
