variable "prefix" {
  description = "Starts every name. The roles take the same value as --prefix."
  type        = string
  default     = "cartq"

  validation {
    # Shorter than --prefix allows, as an IAM role's name has 64 characters at most.
    condition     = can(regex("^[A-Za-z0-9_.-]{1,50}$", var.prefix))
    error_message = "The prefix must be 1 to 50 letters, digits, dots, dashes or underscores."
  }
}

variable "peak_requests_per_second" {
  description = "The most cart requests that a sale queues in a second. It sizes the shards, and warms a new on-demand status table, which AWS bills once."
  type        = number
  default     = 1000

  validation {
    condition     = var.peak_requests_per_second >= 1
    error_message = "The peak must be at least 1."
  }
}

variable "shards" {
  description = "Shards of each lane's stream, if not those that the peak needs. 0 makes it on-demand."
  type        = object({ hot = optional(number), normal = optional(number) })
  default     = {}

  validation {
    condition     = alltrue([for count in values(var.shards) : count >= 0 && count == floor(count) if count != null])
    error_message = "A shard count must be a whole number, or 0 for an on-demand stream."
  }
}

variable "requests_capacity" {
  description = "Provisioned capacity units of the status table and its source index. Null is on-demand."
  type        = object({ read = number, write = number, index_read = optional(number, 25), index_write = number })
  default     = null
}

variable "kms_key_arn" {
  description = "A key of your own for the tables and streams. Null uses AWS's keys."
  type        = string
  default     = null
}

variable "contributor_insights" {
  description = "Rank the busiest sources in CloudWatch, which then stores them and bills by the write."
  type        = bool
  default     = true
}

variable "deletion_protection" {
  description = "Refuse to delete the status table and the hot-product table."
  type        = bool
  default     = true
}

variable "eks" {
  description = "Makes a role for each of the Helm chart's service accounts, in the cluster of this IAM OIDC provider."
  type        = object({ oidc_provider_arn = string, namespace = optional(string, "cartq"), release = optional(string, "cartq") })
  default     = null

  validation {
    condition     = var.eks == null || can(regex(":oidc-provider/.", var.eks.oidc_provider_arn))
    error_message = "The oidc_provider_arn must look like arn:aws:iam::ACCOUNT:oidc-provider/ISSUER."
  }
}

variable "alarms" {
  description = "Make CloudWatch alarms on iterator age and on throttling."
  type        = bool
  default     = true
}

variable "alarm_actions" {
  description = "ARNs, such as SNS topics, to tell when an alarm starts and ends."
  type        = list(string)
  default     = []
}

variable "max_iterator_age_seconds" {
  description = "How far the workers may fall behind before an alarm. The default is half of --request-timeout's."
  type        = number
  default     = 5
}

variable "tags" {
  description = "Tags for everything that takes them."
  type        = map(string)
  default     = {}
}
