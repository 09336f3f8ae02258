-- +goose Up

-- Advisory locks (1667330676, n) are cartq's: the number spells "cart".
--   n = 1  the inventory: shared, or exclusive to change carts that were not locked by user
--   n = 2  the event log: shared while writing it, exclusive to find its horizon

-- Users may have no row yet, so they get advisory locks, in one order.
-- +goose StatementBegin
CREATE PROCEDURE cartq_lock(user_ids text[], everyone boolean) LANGUAGE plpgsql AS $$
BEGIN
  IF everyone THEN
    PERFORM pg_advisory_xact_lock(1667330676, 1);
  ELSE
    PERFORM pg_advisory_xact_lock_shared(1667330676, 1);
    PERFORM pg_advisory_xact_lock(key)
    FROM (SELECT hashtextextended(user_id, 0) AS key FROM unnest(user_ids) AS user_id ORDER BY key) AS sorted;
  END IF;
END $$;
-- +goose StatementEnd

-- Applies one batch of decided changes, a column to an array. Each statement
-- runs once however large the batch, so a hot product's row is updated once.
-- +goose StatementBegin
CREATE PROCEDURE cartq_apply(
  product_new boolean[], product_sku text[], product_name text[], product_price bigint[], product_limit bigint[],
  product_group text[], product_hold bigint[], product_starts bigint[], product_ends bigint[],
  product_on_hand bigint[], product_held bigint[], product_locked bigint[], product_paid bigint[],

  cart_new boolean[], cart_user text[], cart_version bigint[], cart_due bigint[], cart_lines text[],

  purchase_user text[], purchase_sku text[], purchase_delta bigint[],

  outcome_accepted bigint[], outcome_nonce bigint[], outcome_request text[],
  outcome_reason text[], outcome_sku text[], outcome_may_return boolean[],

  event_at bigint[], event_type text[], event_sku text[], event_user text[], event_order text[],
  event_request text[], event_quantity bigint[], event_delta bigint[], event_reason text[]
) LANGUAGE plpgsql AS $$
BEGIN
  -- A product that does not exist cannot be locked. If two transactions create
  -- it, the second fails here and is run again.
  WITH p (new, sku, name, price, lim, grp, hold, starts, ends, on_hand, held, locked, paid) AS (
    SELECT * FROM unnest(product_new, product_sku, product_name, product_price, product_limit, product_group,
      product_hold, product_starts, product_ends, product_on_hand, product_held, product_locked, product_paid)
  ), created AS (
    INSERT INTO cartq_products
    SELECT sku, name, price, lim, grp, hold, starts, ends, on_hand, held, locked, paid FROM p WHERE new ORDER BY sku
  )
  UPDATE cartq_products AS stored
  SET (name, unit_price, per_user_limit, limit_group, hold_seconds, sale_starts_at, sale_ends_at, on_hand, held, locked, paid)
    = (p.name, p.price, p.lim, p.grp, p.hold, p.starts, p.ends, p.on_hand, p.held, p.locked, p.paid)
  FROM p WHERE NOT p.new AND stored.sku = p.sku;

  WITH c (new, user_id, version, due_at, lines) AS (
    SELECT * FROM unnest(cart_new, cart_user, cart_version, cart_due, cart_lines)
  ), created AS (
    INSERT INTO cartq_carts SELECT user_id, version, due_at, lines FROM c WHERE new
  )
  UPDATE cartq_carts AS stored SET (version, due_at, lines) = (c.version, c.due_at, c.lines)
  FROM c WHERE NOT c.new AND stored.user_id = c.user_id;

  IF cardinality(purchase_user) > 0 THEN
    INSERT INTO cartq_purchases AS stored
    SELECT user_id, sku, sum(delta) FROM unnest(purchase_user, purchase_sku, purchase_delta) AS p (user_id, sku, delta)
    GROUP BY user_id, sku ORDER BY user_id, sku
    ON CONFLICT (user_id, sku) DO UPDATE SET quantity = stored.quantity + excluded.quantity;

    DELETE FROM cartq_purchases AS stored USING unnest(purchase_user, purchase_sku) AS p (user_id, sku)
    WHERE (stored.user_id, stored.sku, stored.quantity) = (p.user_id, p.sku, 0);
  END IF;

  INSERT INTO cartq_outcomes
  SELECT * FROM unnest(outcome_accepted, outcome_nonce, outcome_request, outcome_reason, outcome_sku, outcome_may_return);

  -- Last, and just before the commit, so that cartq_event_horizon waits little.
  PERFORM pg_advisory_xact_lock_shared(1667330676, 2);
  INSERT INTO cartq_events (at, type, sku, user_id, order_id, request_id, quantity, delta, reason)
  SELECT * FROM unnest(event_at, event_type, event_sku, event_user, event_order, event_request, event_quantity, event_delta, event_reason);
END $$;
-- +goose StatementEnd

-- IDs are drawn in one order and committed in another, so a follower that read
-- up to the newest would skip those still in flight. While the lock is held none
-- is in flight: no event can appear later at or below the ID returned. Writers
-- queue behind this call, so it gives up soon, and then returns `known`.
-- +goose StatementBegin
CREATE FUNCTION cartq_event_horizon(known bigint) RETURNS bigint LANGUAGE plpgsql SET lock_timeout = '100ms' AS $$
BEGIN
  IF coalesce((SELECT max(id) FROM cartq_events), 0) <= known THEN
    RETURN known;
  END IF;
  PERFORM pg_advisory_xact_lock(1667330676, 2);
  RETURN (SELECT max(id) FROM cartq_events);
EXCEPTION WHEN lock_not_available THEN
  RETURN known;
END $$;
-- +goose StatementEnd
