locals {
  stream_alarms = {
    iterator-age = {
      metric    = "GetRecords.IteratorAgeMilliseconds"
      statistic = "Maximum"
      threshold = var.max_iterator_age_seconds * 1000
      # Workers read five times a second even when idle, so silence means that none runs.
      missing = "breaching"
      advice  = "The workers are behind, or none is reading. Check that they run, then the backend's caps and paused lanes."
    }
    write-throttled = {
      metric = "WriteProvisionedThroughputExceeded"
      advice = "The stream refuses writes. Add shards."
    }
    read-throttled = {
      metric = "ReadProvisionedThroughputExceeded"
      # A handover between workers can cost a few reads.
      threshold = 30
      advice    = "The stream refuses reads. Stop any other reader of it: the workers use all five reads a second."
    }
  }

  table_dimensions = merge(
    { for lane, table in aws_dynamodb_table.leases : "${lane}-leases" => { TableName = table.name } },
    {
      requests        = { TableName = aws_dynamodb_table.requests.name }
      requests-source = { TableName = aws_dynamodb_table.requests.name, GlobalSecondaryIndexName = local.source_index }
      hot-products    = { TableName = aws_dynamodb_table.board.name }
    },
  )

  alarms = merge(concat(
    [for lane, stream in aws_kinesis_stream.lane : {
      for name, alarm in local.stream_alarms :
      "${lane}-${name}" => merge(alarm, { namespace = "AWS/Kinesis", dimensions = { StreamName = stream.name } })
    }],
    [for table, dimensions in local.table_dimensions : {
      for access in ["Read", "Write"] : "${table}-${lower(access)}-throttled" => {
        namespace  = "AWS/DynamoDB"
        metric     = "${access}ThrottleEvents"
        dimensions = dimensions
        advice     = "DynamoDB refuses calls. For the status table or its index raise requests_capacity; for another, run fewer instances."
      }
    }],
  )...)
}

resource "aws_cloudwatch_metric_alarm" "this" {
  for_each = { for name, alarm in local.alarms : name => alarm if var.alarms }

  alarm_name          = "${var.prefix}-${each.key}"
  alarm_description   = each.value.advice
  namespace           = each.value.namespace
  metric_name         = each.value.metric
  dimensions          = each.value.dimensions
  statistic           = try(each.value.statistic, "Sum")
  comparison_operator = "GreaterThanThreshold"
  threshold           = try(each.value.threshold, 0)
  treat_missing_data  = try(each.value.missing, "notBreaching")
  period              = 60
  evaluation_periods  = 3
  datapoints_to_alarm = 2
  alarm_actions       = var.alarm_actions
  ok_actions          = var.alarm_actions
  tags                = var.tags
}
