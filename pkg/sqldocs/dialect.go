package sqldocs

// Dialect is the documents' statements for one kind of database.
type Dialect struct {
	put, delete, list string
	// expire matches the expiry too, so it spares a document renewed meanwhile.
	expire string
}

// The dialects.
var (
	Postgres = Dialect{
		put: `INSERT INTO cartq_board (kind, name, body, expires_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (kind, name) DO UPDATE SET body = excluded.body, expires_at = excluded.expires_at`,
		delete: `DELETE FROM cartq_board WHERE kind = $1 AND name = $2`,
		list:   `SELECT name, body, expires_at FROM cartq_board WHERE kind = $1`,
		expire: `DELETE FROM cartq_board WHERE kind = $1 AND name = $2 AND expires_at = $3`,
	}
	SQLite = Postgres
	MySQL  = Dialect{
		put: `INSERT INTO cartq_board (kind, name, body, expires_at) VALUES (?, ?, ?, ?)
			ON DUPLICATE KEY UPDATE body = VALUES(body), expires_at = VALUES(expires_at)`,
		delete: `DELETE FROM cartq_board WHERE kind = ? AND name = ?`,
		list:   `SELECT name, body, expires_at FROM cartq_board WHERE kind = ?`,
		expire: `DELETE FROM cartq_board WHERE kind = ? AND name = ? AND expires_at = ?`,
	}
	// SQLServer compares lengths too, as its = ignores trailing spaces.
	SQLServer = Dialect{
		put: `MERGE cartq_board WITH (HOLDLOCK) AS stored
			USING (SELECT @p1 AS kind, @p2 AS name) AS doc ON stored.kind = doc.kind AND stored.name = doc.name
				AND DATALENGTH(stored.name) = DATALENGTH(doc.name)
			WHEN MATCHED THEN UPDATE SET body = @p3, expires_at = @p4
			WHEN NOT MATCHED THEN INSERT (kind, name, body, expires_at) VALUES (@p1, @p2, @p3, @p4);`,
		delete: `DELETE FROM cartq_board WHERE kind = @p1 AND name = @p2 AND DATALENGTH(name) = DATALENGTH(@p2)`,
		list:   `SELECT name, body, expires_at FROM cartq_board WHERE kind = @p1`,
		expire: `DELETE FROM cartq_board WHERE kind = @p1 AND name = @p2 AND DATALENGTH(name) = DATALENGTH(@p2) AND expires_at = @p3`,
	}
)
