# Plans of the options that the Go test does not apply to moto.

mock_provider "aws" {
  mock_data "aws_region" {
    defaults = { region = "eu-west-1" }
  }
}

run "defaults" {
  command = plan

  assert {
    condition     = aws_dynamodb_contributor_insights.sources[0].index_name == "source"
    error_message = "Contributor Insights must rank the source index."
  }
  assert {
    condition     = aws_dynamodb_table.board.point_in_time_recovery[0].enabled && aws_dynamodb_table.requests.deletion_protection_enabled
    error_message = "The tables must be protected."
  }
  assert {
    condition     = alltrue([for stream in aws_kinesis_stream.lane : stream.encryption_type == "KMS"])
    error_message = "The streams must be encrypted."
  }
  assert {
    condition = alltrue([
      for stream in aws_kinesis_stream.lane : anytrue([
        for alarm in aws_cloudwatch_metric_alarm.this :
        alarm.dimensions == tomap({ StreamName = stream.name }) && alarm.metric_name == "GetRecords.IteratorAgeMilliseconds" && alarm.threshold == 5000
      ])
    ])
    error_message = "Each stream must have an alarm on its iterator age."
  }
  assert {
    condition     = length([for alarm in aws_cloudwatch_metric_alarm.this : alarm if endswith(alarm.metric_name, "ThrottleEvents")]) == 10
    error_message = "The four tables and the index must each have alarms on read and write throttling."
  }
  assert {
    condition     = length(aws_iam_role.role) == 0 && !strcontains(aws_iam_policy.role["api"].policy, "kms:")
    error_message = "Nothing may be granted that was not asked for."
  }
}

run "every_option" {
  command = plan

  variables {
    shards            = { hot = 0, normal = 3 }
    requests_capacity = { read = 100, write = 300, index_write = 200 }
    kms_key_arn       = "arn:aws:kms:eu-west-1:123456789012:key/own"
    alarm_actions     = ["arn:aws:sns:eu-west-1:123456789012:on-call"]
  }

  assert {
    condition     = aws_kinesis_stream.lane["hot"].stream_mode_details[0].stream_mode == "ON_DEMAND" && aws_kinesis_stream.lane["normal"].shard_count == 3
    error_message = "Each lane must get its own capacity."
  }
  assert {
    condition     = aws_dynamodb_table.requests.billing_mode == "PROVISIONED" && one(aws_dynamodb_table.requests.global_secondary_index).write_capacity == 200
    error_message = "The status table and its index must be provisioned."
  }
  assert {
    condition = alltrue(concat(
      [for table in concat([aws_dynamodb_table.requests, aws_dynamodb_table.board], values(aws_dynamodb_table.leases)) : table.server_side_encryption[0].enabled],
      [for stream in aws_kinesis_stream.lane : stream.kms_key_id == var.kms_key_arn],
      [for policy in aws_iam_policy.role : strcontains(policy.policy, "kinesis.eu-west-1.amazonaws.com")],
    ))
    error_message = "Everything must use the key, and each role must be allowed to."
  }
  assert {
    condition     = alltrue([for alarm in aws_cloudwatch_metric_alarm.this : alarm.alarm_actions == toset(var.alarm_actions)])
    error_message = "Every alarm must reach the topic."
  }
}

run "a_large_sale" {
  command = plan

  variables {
    peak_requests_per_second = 10000
    shards                   = { normal = 3 }
  }

  assert {
    condition     = aws_kinesis_stream.lane["hot"].shard_count == 7 && aws_kinesis_stream.lane["normal"].shard_count == 3
    error_message = "The peak must size each stream whose shards are not given."
  }
  assert {
    condition     = aws_dynamodb_table.requests.warm_throughput[0].write_units_per_second == 30000
    error_message = "The status table must be warm for the peak."
  }
  assert {
    condition     = one(aws_dynamodb_table.requests.global_secondary_index).warm_throughput[0].write_units_per_second == 10000
    error_message = "The index must be warm for the peak."
  }
}

run "bad_input" {
  command = plan

  variables {
    prefix = "my shop"
    shards = { hot = -1 }
  }

  expect_failures = [var.prefix, var.shards]
}
