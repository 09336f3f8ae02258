-- +goose Up

-- A product, cart or order becomes one record: the JSON of its struct. The other columns
-- are those that an index needs. Without their procedures, older backends can write nothing.
DROP PROCEDURE cartq_apply, cartq_lock;

CREATE FUNCTION pg_temp.rfc3339(micros bigint) RETURNS text LANGUAGE sql AS $$
  SELECT to_char(timestamp 'epoch' + (nullif(micros, 0) || ' microseconds')::interval, 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')
$$;

-- Changing a column's type rewrites the table once, and leaves no dead rows.
ALTER TABLE cartq_products ALTER name TYPE text USING json_strip_nulls(json_build_object(
  'sku', sku, 'name', name,
  'unit_price', regexp_replace(unit_price / 10000 || '.' || lpad((unit_price % 10000)::text, 4, '0'), '0{1,2}$', ''),
  'per_user_limit', nullif(per_user_limit, 0), 'limit_group', nullif(limit_group, ''), 'hold_seconds', nullif(hold_seconds, 0),
  'sale_starts_at', pg_temp.rfc3339(sale_starts_at), 'sale_ends_at', pg_temp.rfc3339(sale_ends_at),
  'stock', json_build_object('on_hand', on_hand, 'held', held, 'locked', locked, 'paid', paid)))::text;
ALTER TABLE cartq_products RENAME name TO record;
ALTER TABLE cartq_products DROP unit_price, DROP per_user_limit, DROP limit_group, DROP hold_seconds,
  DROP sale_starts_at, DROP sale_ends_at, DROP on_hand, DROP held, DROP locked, DROP paid;

-- Stored JSON is joined as text, so that a damaged row stays as it is and stops nothing.
ALTER TABLE cartq_carts ALTER lines TYPE text USING
  '{"version":' || version || ',"lines":' || lines || CASE lines WHEN '[]' THEN ',"kept_until":' || due_at ELSE '' END || '}';
ALTER TABLE cartq_carts RENAME lines TO record;
ALTER TABLE cartq_carts DROP version;

ALTER TABLE cartq_orders ALTER items TYPE text USING rtrim(json_build_object(
  'id', id, 'user_id', user_id, 'status', status, 'reference', reference, 'total', total, 'pay_by', pg_temp.rfc3339(pay_by),
  'created_at', pg_temp.rfc3339(created_at), 'updated_at', pg_temp.rfc3339(updated_at))::text, '}')
  || ',"items":' || items || ',"history":' || history || ',"refused_payments":' || refused_payments || '}';
ALTER TABLE cartq_orders RENAME items TO record;
ALTER TABLE cartq_orders DROP total, DROP history, DROP refused_payments;

DROP FUNCTION pg_temp.rfc3339;

-- Work that a transaction has left for later: see rules.Task.
CREATE TABLE cartq_tasks (
  kind    text NOT NULL,
  subject text COLLATE "C" NOT NULL,
  due_at  bigint NOT NULL,
  detail  text NOT NULL,
  PRIMARY KEY (kind, subject)
);

-- What the database was when a backend last connected to it. `copy` changes when the tables
-- are restored from a dump or cloned. `run` changes with every start or promotion of the
-- server, and so with every restore of its files.
CREATE VIEW cartq_identity AS SELECT
  concat_ws(' ', (SELECT oid FROM pg_database WHERE datname = current_database()),
    (SELECT oid FROM pg_class WHERE oid = to_regclass('cartq_events')), (SELECT system_identifier FROM pg_control_system())) AS copy,
  extract(epoch FROM pg_postmaster_start_time())::text AS run;
CREATE TABLE cartq_last_identity AS SELECT * FROM cartq_identity;

-- Moves the next event ID to the clock's microseconds. IDs are drawn more slowly than those
-- pass, so this is beyond every ID of a history that a restore has undone.
-- +goose StatementBegin
CREATE FUNCTION cartq_skip_event_ids() RETURNS void LANGUAGE plpgsql AS $$
DECLARE ids regclass := pg_get_serial_sequence('cartq_events', 'id');
BEGIN
  PERFORM pg_advisory_xact_lock(1667330676, 2);
  PERFORM setval(ids, greatest(nextval(ids), (extract(epoch FROM clock_timestamp()) * 1e6)::bigint));
END $$;
-- +goose StatementEnd
SELECT cartq_skip_event_ids() WHERE EXISTS (SELECT FROM cartq_events);

-- +goose StatementBegin
CREATE FUNCTION cartq_notice_restore() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  present cartq_identity;
  last_copy text;
BEGIN
  SELECT * INTO present FROM cartq_identity;
  SELECT copy INTO last_copy FROM cartq_last_identity WHERE (copy, run) <> (present.copy, present.run) FOR UPDATE;
  IF FOUND THEN
    PERFORM cartq_skip_event_ids();
    UPDATE cartq_last_identity SET (copy, run) = (present.copy, present.run);
    INSERT INTO cartq_tasks SELECT 'pause_lanes', '', 1, '' WHERE last_copy <> present.copy ON CONFLICT DO NOTHING;
  END IF;
END $$;
-- +goose StatementEnd

-- Returns only the ID of an event that is there, even if `known` is from before a restore.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION cartq_event_horizon(known bigint) RETURNS bigint LANGUAGE plpgsql SET lock_timeout = '100ms' AS $$
BEGIN
  IF (SELECT max(id) FROM cartq_events) = known THEN
    RETURN known;
  END IF;
  PERFORM pg_advisory_xact_lock(1667330676, 2);
  RETURN (SELECT max(id) FROM cartq_events);
EXCEPTION WHEN lock_not_available THEN
  RETURN (SELECT max(id) FROM cartq_events WHERE id <= known);
END $$;
-- +goose StatementEnd
