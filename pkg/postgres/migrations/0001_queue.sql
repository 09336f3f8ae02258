-- +goose Up

-- Times are Unix milliseconds. An unset field is 0 or ''.
--
-- A status item is updated twice within moments of its insert. Half of each page
-- is left for that, so that the updates touch no index and the old versions are
-- pruned without a vacuum.
CREATE TABLE cartq_statuses (
  id            uuid PRIMARY KEY,
  nonce         bigint NOT NULL,
  fingerprint   bigint NOT NULL,
  accepted_at   bigint NOT NULL,
  deadline      bigint NOT NULL,
  line_revision bigint NOT NULL,
  user_id       text NOT NULL,
  source        text NOT NULL,
  lane          text NOT NULL,
  timed_out_at  bigint NOT NULL,
  status        text NOT NULL,
  outcome       text NOT NULL -- JSON, for a rejection
) WITH (fillfactor = 48, autovacuum_vacuum_scale_factor = 0.05);
CREATE INDEX cartq_statuses_age ON cartq_statuses (accepted_at);

-- A row is a record of many requests, and is deleted once they are final. A shard
-- is read in the order of the transactions that wrote it.
CREATE TABLE cartq_queue (
  shard  text COLLATE "C" NOT NULL,
  txid   bigint NOT NULL DEFAULT txid_current(),
  part   integer NOT NULL,
  record bytea NOT NULL,
  PRIMARY KEY (shard, txid, part)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500,
  toast.autovacuum_vacuum_scale_factor = 0, toast.autovacuum_vacuum_threshold = 500);
-- A record lives for milliseconds, so compressing it would be wasted.
ALTER TABLE cartq_queue ALTER record SET STORAGE EXTERNAL;

-- Who is running, and who reads which shard. These are unlogged, so a heartbeat
-- waits for no disk or standby. A crash or a failover empties them, and the next
-- heartbeats fill them again.
CREATE UNLOGGED TABLE cartq_instances (
  id           integer PRIMARY KEY,
  name         text NOT NULL,
  keys         text NOT NULL, -- JSON: digests of its keys
  consuming    boolean NOT NULL,
  beat_at      timestamptz NOT NULL,
  steady_since timestamptz NOT NULL -- its heartbeats have had no gap since then
);
CREATE UNLOGGED TABLE cartq_leases (
  shard     text COLLATE "C" PRIMARY KEY,
  holder    integer NOT NULL REFERENCES cartq_instances ON DELETE CASCADE,
  -- The shard has no record below this, and can get none. Reading from here skips the
  -- deleted rows that a vacuum has not removed, or that a long backup keeps.
  from_txid bigint NOT NULL DEFAULT 0
);

-- The channel of LISTEN and NOTIFY. Any user of the database may use a channel
-- whose name it knows, so the name is random.
CREATE TABLE cartq_channel (name text NOT NULL);
INSERT INTO cartq_channel VALUES ('cartq_' || md5(random()::text || clock_timestamp()::text));

-- Digests of the documents that came from data folders, so that a second copy of a
-- folder cannot bring back a block that has been removed.
CREATE TABLE cartq_moved_documents (digest bytea PRIMARY KEY);

-- The inventory makes the same table.
CREATE TABLE IF NOT EXISTS cartq_board (
  kind       text NOT NULL,
  name       text NOT NULL,
  body       bytea NOT NULL,
  expires_at bigint NOT NULL,
  PRIMARY KEY (kind, name)
);

-- Every session of an instance holds the advisory lock (1667330677, its ID), shared.
-- The lock (1667330677, 0) lets one heartbeat run at a time.
CREATE VIEW cartq_sessions AS
SELECT objid::bigint AS instance, pid FROM pg_locks
WHERE locktype = 'advisory' AND classid = 1667330677 AND objsubid = 2
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database());

-- Renews an instance's leases, removes the instances that are gone, and returns
-- the shards that this one is to read. Shards are dealt out over the consuming
-- instances in turn, and each passes on once its holder no longer lists it in
-- `reading`. Only the database's clock is used.
-- +goose StatementBegin
CREATE FUNCTION cartq_heartbeat(me integer, my_name text, my_keys text, i_consume boolean, shards text[], reading text[])
RETURNS SETOF text LANGUAGE plpgsql SET enable_seqscan = on AS $$
DECLARE
  lease CONSTANT interval = '1.75 s';
  missed CONSTANT interval = '0.4 s';
  moment timestamptz;
  steady boolean;
  silent record;
  wanted text[];
BEGIN
  PERFORM pg_advisory_xact_lock(1667330677, 0);
  moment = clock_timestamp();
  INSERT INTO cartq_instances AS i VALUES (me, my_name, my_keys, i_consume, moment, moment)
  ON CONFLICT (id) DO UPDATE SET consuming = i_consume, beat_at = moment,
    steady_since = CASE WHEN i.beat_at > moment - lease * 0.75 THEN i.steady_since ELSE moment END
  RETURNING steady_since <= moment - lease INTO steady;

  -- An instance with no session has died. One that has some is frozen or cut off,
  -- unless it was the database that stalled: then this one was not steady either.
  FOR silent IN SELECT id, beat_at FROM cartq_instances WHERE beat_at < moment - missed LOOP
    CONTINUE WHEN NOT (steady AND silent.beat_at < moment - lease) AND NOT pg_try_advisory_xact_lock(1667330677, silent.id);
    -- Its open transactions may lock its lease, or a hot product. A commit that waits for
    -- a standby is spared, as ending it would show the others what a failover could lose.
    BEGIN
      PERFORM pg_terminate_backend(pid) FROM cartq_sessions JOIN pg_stat_activity USING (pid)
      WHERE instance = silent.id AND pid <> pg_backend_pid() AND wait_event IS DISTINCT FROM 'SyncRep';
    EXCEPTION WHEN insufficient_privilege THEN
      NULL; -- they are another user's, and end by idle_in_transaction_session_timeout
    END;
    DELETE FROM cartq_instances WHERE id = silent.id;
    -- It may have committed results that it never announced.
    PERFORM pg_notify(name, E'1 0\n{"missed":true}') FROM cartq_channel;
  END LOOP;

  wanted = ARRAY(
    SELECT shard FROM unnest(shards) WITH ORDINALITY AS s (shard, n),
      (SELECT count(*) AS consumers, count(*) FILTER (WHERE id < me) AS rank FROM cartq_instances WHERE consuming) AS c
    WHERE i_consume AND n % greatest(consumers, 1) = rank);
  DELETE FROM cartq_leases WHERE holder = me AND shard <> ALL (wanted || reading);
  -- Not ON CONFLICT, which would wait for a frozen holder that has its lease locked.
  INSERT INTO cartq_leases SELECT shard, me FROM unnest(wanted) AS shard WHERE shard NOT IN (SELECT shard FROM cartq_leases);
  RETURN QUERY SELECT shard FROM cartq_leases WHERE holder = me AND shard = ANY (wanted);
END $$;
-- +goose StatementEnd

-- Deletes the records that a reader has finished, and returns the next ones if it
-- still holds the lease.
-- +goose StatementBegin
CREATE FUNCTION cartq_next_records(me integer, my_shard text, done_txids bigint[], done_parts integer[], most integer)
RETURNS SETOF cartq_queue LANGUAGE plpgsql AS $$
DECLARE
  known bigint;
  lowest bigint;
BEGIN
  -- If a crash undoes the delete, the records are only delivered again.
  SET LOCAL synchronous_commit = off;
  DELETE FROM cartq_queue WHERE ctid = ANY (ARRAY(
    SELECT (SELECT ctid FROM cartq_queue WHERE (shard, txid, part) = (my_shard, done_txid, done_part))
    FROM unnest(done_txids, done_parts) AS done (done_txid, done_part)));

  SELECT from_txid INTO known FROM cartq_leases WHERE shard = my_shard AND holder = me;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  -- Transactions commit out of order, so one that is still running may add a lower record.
  SELECT least(min(txid), txid_snapshot_xmin(txid_current_snapshot())) INTO lowest
  FROM cartq_queue WHERE shard = my_shard AND txid >= known;
  IF lowest > known + 500 THEN -- not every time, as each update leaves a deleted row too
    UPDATE cartq_leases SET from_txid = lowest WHERE shard = my_shard AND holder = me;
  END IF;
  RETURN QUERY SELECT * FROM cartq_queue WHERE shard = my_shard AND txid >= lowest ORDER BY txid, part LIMIT most;
END $$;
-- +goose StatementEnd
