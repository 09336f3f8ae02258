-- +goose Up

CREATE INDEX cartq_payments_payment ON cartq_payments (payment);
CREATE INDEX cartq_orders_short_id ON cartq_orders (substr(id, length(id) - 5));
