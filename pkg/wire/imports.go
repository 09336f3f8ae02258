package wire

// ImportResult says what an import did or, in a dry run, would do.
type ImportResult struct {
	// Warnings are for a person to read. They include the rows that Invalid counts.
	Warnings []string `json:"warnings"`
	// Layout is the platform whose export the file was taken for, if any.
	Layout string `json:"layout,omitzero"`
	// Rows counts the products, each of which is created, updated or unchanged.
	Rows      int `json:"rows"`
	Created   int `json:"created"`
	Updated   int `json:"updated"`
	Unchanged int `json:"unchanged"`
	// Skipped counts the rows that are not imported, and Invalid those of them that have a fault.
	Skipped        int      `json:"skipped"`
	Invalid        int      `json:"invalid"`
	DryRun         bool     `json:"dry_run"`
	IgnoredColumns []string `json:"ignored_columns"`
	// Changes is given by a dry run. It has at most 1,000, those to existing products first.
	Changes        []ImportChange `json:"changes,omitzero"`
	ChangesOmitted int            `json:"changes_omitted,omitzero"`
}

// ImportChange is one value that an import would change. A value that is not set is "".
type ImportChange struct {
	SKU      string `json:"sku"`
	Field    string `json:"field"`
	Location string `json:"location,omitzero"`
	From     string `json:"from"`
	To       string `json:"to"`
}
