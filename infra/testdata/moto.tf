# Added to a copy of the module, so that it is applied to moto and nowhere else.

variable "moto_url" {
  type = string
}

provider "aws" {
  region                  = "us-east-1"
  access_key              = "local"
  secret_key              = "local"
  skip_metadata_api_check = true
  max_retries             = 2

  endpoints {
    cloudwatch = var.moto_url
    dynamodb   = var.moto_url
    iam        = var.moto_url
    kinesis    = var.moto_url
    kms        = var.moto_url
    sts        = var.moto_url
  }
}
